"""`tf.compat` and the parts of `tf.compat.v1` that `tf` lacks."""

import inspect
import json
import operator
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf
import v1_programs
from tailrace.compat.v1 import _signatures

v1 = tf.compat.v1


def test_text_and_bytes():
    assert tf.compat.as_text("é".encode()) == tf.compat.as_str("é") == "é"
    assert tf.compat.as_bytes("é", "latin-1") == tf.compat.as_bytes(bytearray(b"\xe9")) == b"\xe9"
    assert [tf.compat.as_str_any(x) for x in (b"a", 1)] == ["a", "1"]
    assert tf.compat.path_to_str(Path("a/b")) == "a/b"
    with pytest.raises(TypeError, match="bytes or a string"):
        tf.compat.as_text(3)


def test_v2_is_tf():
    import tailrace.compat.v2 as v2

    assert v2 is tf.compat.v2 is tf


def test_dimensions():
    shape = tf.TensorShape([None, 3])
    assert isinstance(shape.dims[1], v1.Dimension)
    assert [tf.compat.dimension_value(size) for size in shape.dims] == [None, 3]


@pytest.mark.parametrize(
    ("given", "shape"), [([None, 3], [None, 3]), ([-1, 3], [None, 3]), (None, None)]
)
def test_a_sparse_placeholder_knows_its_shape(given, shape):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.sparse_placeholder(tf.float32, given)
        assert x.shape == shape
        feeds = {x.indices: [[0, 1]], x.values: [5.0], x.dense_shape: [1, 3]}
        assert session.run(tf.sparse.to_dense(x), feeds).tolist() == [[0, 5, 0]]
        whole = session.run(x, {x: v1.SparseTensorValue(*feeds.values())})
        assert [part.tolist() for part in whole] == list(feeds.values())
        x.set_shape([1, None])
        assert x.shape == [1, shape and 3]


@pytest.mark.parametrize("program", v1_programs.PROGRAMS, ids=lambda program: program.__name__)
def test_programs_compute_what_they_do_on_tensorflow(program):
    recorded = dict(map(json.loads, v1_programs.ANSWERS.read_text().splitlines()))
    for ours, theirs in zip(
        v1_programs.answers(v1, program), recorded[program.__name__], strict=True
    ):
        if np.asarray(theirs).dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)
        else:
            assert ours == theirs


def test_every_older_parameter_leads_to_one_in_tf():
    for paths, row in _signatures._TABLE.items():
        wanted = {word.rpartition(">")[2] for word in row.split() if word[0] != "-"}
        for path in paths.split():
            target = operator.attrgetter(path.rpartition(">")[2])(tf)
            assert wanted <= set(inspect.signature(target).parameters), path
            assert callable(operator.attrgetter(path.partition(">")[0])(v1))


def test_an_argument_under_two_names_is_refused():
    with pytest.raises(ValueError, match="'axis' twice"):
        v1.reduce_sum([1], axis=0, reduction_indices=0)


def test_sharing_a_variable_has_to_be_asked_for():
    with tf.Graph().as_default():
        v1.get_variable("w", [1])
        with pytest.raises(ValueError, match="exists already"):
            v1.get_variable("w", [1])
        with v1.variable_scope("other", reuse=True), pytest.raises(ValueError, match="other/w"):
            v1.get_variable("w", [1])


def test_an_optimizer_works_eagerly():
    x = v1.get_variable("x", initializer=3.0)
    v1.train.GradientDescentOptimizer(0.25).minimize(lambda: x * x)
    assert x.numpy() == 1.5


def test_an_interactive_session_is_the_default_until_it_is_closed():
    session = v1.InteractiveSession(graph=tf.Graph())
    assert (tf.constant(2) * 3).eval() == 6
    session.close()
    assert tf.executing_eagerly()


def test_a_saver_keeps_the_newest_checkpoints_and_their_graphs(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        weights, step = (
            v1.get_variable("w", initializer=[1.0]),
            v1.train.get_or_create_global_step(),
        )
        train, saver = (
            [weights.assign(weights * 2), step.assign_add(1)],
            v1.train.Saver(max_to_keep=2),
        )
        session.run(v1.global_variables_initializer())
        for _ in range(3):
            session.run(train)
            saver.save(session, tmp_path / "model", step)
        saver.restore(session, tmp_path / "model-2")
        assert session.run(weights) == [4]
    assert {file.stem for file in tmp_path.iterdir()} == {"checkpoint", "model-2", "model-3"}
    latest = tf.train.latest_checkpoint(tmp_path)
    assert tf.train.list_variables(latest) == [("global_step", []), ("w", [1])]
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(f"{latest}.meta").restore(session, latest)
        assert session.run(v1.trainable_variables()) == [[8]]
    with tf.Graph().as_default(), v1.Session() as session:
        other = v1.train.Saver({"w": tf.Variable([0.0, 0.0])})
        with pytest.raises(tf.errors.InvalidArgumentError, match="shape"):
            other.restore(session, latest)
