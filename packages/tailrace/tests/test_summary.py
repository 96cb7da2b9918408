"""`tf.summary` and `tf.profiler`. The oracle's tests hold the same files to TensorFlow's."""

import io
import wave

import numpy as np
import pytest
from PIL import Image

import tailrace as tf
import tailrace_sandbox

v1 = tf.compat.v1
eager_and_traced = pytest.mark.parametrize(
    "run", [lambda f: f, tf.function], ids=["eager", "traced"]
)


def events(folder):
    [path] = tf.io.gfile.glob(f"{folder}/events.out.tfevents.*.v2")
    first, *rest = map(v1.Event.FromString, tf.data.TFRecordDataset(path).as_numpy_iterator())
    assert first.file_version == "brain.Event:2"
    return rest


def rows(folder):
    return [
        (event.step, value.tag, tf.make_ndarray(value.tensor).tolist())
        for event in events(folder)
        for value in event.summary.value
    ]


@pytest.fixture
def written(tmp_path):
    """Run a function with a default writer, and give the rows that it wrote."""

    def call(function, *arguments):
        with tf.summary.create_file_writer(tmp_path).as_default(step=7):
            function(*arguments)
        return rows(tmp_path)

    return call


@eager_and_traced
def test_scalars_and_text_with_scopes_and_steps(written, tmp_path, run):
    def write():
        with tf.name_scope("train"):
            tf.summary.scalar("the loss", 2, description="Mean")
        tf.summary.text("note", "hi", step=9)

    assert written(run(write)) == [(7, "train/the loss", 2.0), (9, "note", b"hi")]
    metadata = events(tmp_path)[0].summary.value[0].metadata
    assert (metadata.plugin_data.plugin_name, metadata.summary_description) == ("scalars", "Mean")


@eager_and_traced
@pytest.mark.parametrize(
    ("values", "buckets"),
    [
        ([0, 1, 2, 4, 4], [[0, 2, 2], [2, 4, 3]]),
        ([5, 5], [[5, 5, 0], [5, 5, 2]]),
        ([], [[0, 0, 0], [0, 0, 0]]),
    ],
)
def test_histograms(written, run, values, buckets):
    write = run(lambda x: tf.summary.histogram("h", x, buckets=2))
    assert written(write, tf.constant(values, tf.float32)) == [(7, "h", buckets)]


@eager_and_traced
def test_images_and_audio(written, run):
    def write():
        tf.summary.image("i", tf.fill([5, 1, 2, 1], 1.5), max_outputs=2)
        tf.summary.audio("a", tf.zeros([1, 9, 2]), 8000)

    (_, _, [width, height, png, _]), (_, _, [[wav, label]]) = written(run(write))
    assert (width, height, label) == (b"2", b"1", b"")
    assert np.asarray(Image.open(io.BytesIO(png))).tolist() == [[255, 255]]
    with wave.open(io.BytesIO(wav)) as clip:
        assert clip.getparams()[:4] == (2, 2, 8000, 9)


@eager_and_traced
def test_a_variable_step_and_a_condition_hold_in_a_loop(tmp_path, run):
    step, weight = tf.Variable(0, dtype=tf.int64), tf.Variable(3.0)

    def train():
        for _ in tf.range(5):
            with tf.GradientTape() as tape:
                loss = weight * weight
                tf.summary.scalar("loss", loss)
            weight.assign_sub(tape.gradient(loss, weight) / 4)
            step.assign_add(1)

    writer = tf.summary.create_file_writer(tmp_path)
    with writer.as_default(step), tf.summary.record_if(lambda: step % 2 == 0):
        run(train)()
    assert rows(tmp_path) == [(n, "loss", 9 / 4**n) for n in (0, 2, 4)]


def test_nothing_is_computed_unless_it_is_recorded(written):
    def write():
        assert tf.summary.should_record_summaries()
        with tf.summary.record_if(False):
            assert not tf.summary.write("x", pytest.fail)

    assert written(write) == []
    with tf.summary.create_noop_writer().as_default():
        assert not tf.summary.write("x", pytest.fail, 0)


def test_protos_graphs_and_the_older_ops(tmp_path):
    graph = tf.function(tf.sin).get_concrete_function(tf.TensorSpec([])).graph
    writer = tf.summary.create_file_writer(tmp_path)
    with writer.as_default():
        tf.summary.graph(graph)
        tf.summary.experimental.write_raw_pb(tf.raw_ops.ScalarSummary(tags="a", values=1.0), 1)
        tf.raw_ops.WriteScalarSummary(writer=writer._resource, step=2, tag="b", value=2.0)
        tf.raw_ops.WriteHistogramSummary(writer=writer._resource, step=3, tag="c", values=[1, 2])
    first, *rest = events(tmp_path)
    assert "Sin" in [node.op for node in v1.GraphDef.FromString(first.graph_def).node]
    a, b, c = (event.summary.value[0] for event in rest)
    assert (a.simple_value, b.simple_value, c.histo.sum) == (1, 2, 3)


def test_a_session_writes(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        writer = tf.summary.create_file_writer(tmp_path)
        session.run(writer.init())
        with writer.as_default():
            session.run(tf.summary.scalar("x", 1.0, 3))
        session.run(writer.close())
    assert rows(tmp_path) == [(3, "x", 1.0)]


def test_a_full_queue_is_flushed_to_a_bucket(bucket):
    writer = tf.summary.create_file_writer(bucket.root, max_queue=1)
    with writer.as_default():
        for step in range(2):
            tf.summary.scalar("x", step, step)
        assert rows(bucket.root) == [(0, "x", 0), (1, "x", 1)]
    writer.close()


def test_misuse_names_its_cause(tmp_path):
    writer = tf.summary.create_file_writer(tmp_path)
    with writer.as_default():
        with pytest.raises(ValueError, match="No step is set"):
            tf.summary.scalar("x", 1)
        with pytest.raises(ValueError, match="rank 0"):
            tf.summary.scalar("x", [1, 2], 0)
    writer.close()
    with pytest.raises(RuntimeError, match="closed"):
        writer.set_as_default()


def test_the_scanner_refuses_a_model_that_writes_summaries(tmp_path):
    with tf.Graph().as_default() as graph, tf.summary.create_file_writer("logs").as_default():
        tf.summary.scalar("x", 1.0, 0)
    (path := tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    findings = str(tailrace_sandbox.scan(path))
    assert all(op in findings for op in ("CreateSummaryFileWriter", "WriteSummary"))


def test_a_profile_has_its_traces(tmp_path):
    profiler = tf.profiler.experimental
    tf.summary.trace_on(graph=False, profiler=True, profiler_outdir=tmp_path)
    with pytest.raises(tf.errors.AlreadyExistsError):
        profiler.start(tmp_path)
    with profiler.Trace("one batch", step_num=1) as trace:
        trace.set_metadata(size=2)
    tf.summary.trace_export("run")
    [file] = tmp_path.glob("plugins/profile/*/*.xplane.pb")
    assert b"one batch" in file.read_bytes()
    with pytest.raises(tf.errors.UnavailableError):
        profiler.stop()


def test_tf1s_writer(tmp_path):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        node = v1.summary.scalar("x", 2.0)
        with v1.summary.FileWriter(tmp_path, graph) as writer:
            writer.add_summary(session.run(node), 5)
    first, second = events(tmp_path)
    assert v1.GraphDef.FromString(first.graph_def) == graph.as_graph_def()
    assert (second.step, second.summary.value[0].simple_value) == (5, 2)
