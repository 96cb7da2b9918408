"""`tf.compat` and the parts of `tf.compat.v1` that `tf` lacks."""

from pathlib import Path

import pytest

import tailrace as tf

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
