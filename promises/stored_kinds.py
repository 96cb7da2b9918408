"""Each kind of file that tailrace writes for users: how to make one, and what it must hold.

A reader takes `tailrace` or `tensorflow` as `tf`, and expects values that follow from what was
written. It runs on every version's files, so a kind never changes once it is kept: add another.
"""

import contextlib
import json
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

NUMBERS = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 bfloat16 float16 float32 float64
    complex64 complex128"""
GRID = np.arange(6).reshape(2, 3)
WORDS = [b"", "größe".encode(), b"\x00\xff"]


class Kind(NamedTuple):
    package: str  # The folder of the package whose version decides the format.
    write: Callable[[Any, Path], None]
    read: Callable[[Any, Path], None]


def same(found: Any, expected: Any) -> None:
    assert np.asarray(found).tolist() == np.asarray(expected).tolist()


def arrays(tf: Any) -> dict[str, np.ndarray]:
    numbers = {name: GRID.astype(tf.as_dtype(name).as_numpy_dtype) for name in NUMBERS.split()}
    odd = {"scalar": np.array(-2.5, np.float32), "empty": np.zeros((0, 2), np.int32)}
    return {**numbers, **odd, "string": np.array(WORDS, object)}


def holds_arrays(tf: Any, fetch: Callable[[str, Any], Any]) -> None:
    for name, expected in arrays(tf).items():
        found = np.asarray(fetch(name, tf.as_dtype(expected.dtype)))
        assert (name, found.dtype, found.shape) == (name, expected.dtype, expected.shape)
        same(found, expected)


def write_model(tf: Any, folder: Path) -> None:
    @tf.custom_gradient
    def steep(x):
        return tf.identity(x), lambda upstream: 7 * upstream

    def affine(x):
        return {"y": tf.matmul(x, model.layers[0].weights) + model.named["bias"]}

    def power(x, n):
        loop = tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, y * x), (0, 1.0))
        return tf.cond(x < 0, lambda: -loop[1], lambda: loop[1])

    def traced(function, *specs):
        return tf.function(function, input_signature=specs)

    model, layer, scalar = tf.Module(), tf.Module(), tf.TensorSpec([])
    layer.weights = tf.Variable([[1.0, 2.0], [3.0, 4.0]], name="weights")
    model.layers, model.named = [layer], {"bias": tf.Variable([10.0, 20.0], name="bias")}
    model.calls = tf.Variable(5, dtype=tf.int64, trainable=False)
    captured = tf.constant([6, 7])
    model.constant = traced(lambda: captured + 0)
    model.affine = traced(affine, tf.TensorSpec([None, 2], name="x"))
    model.count = traced(lambda: model.calls.assign_add(1))
    model.power = traced(power, scalar, tf.TensorSpec([], tf.int32))
    model.steep = traced(lambda x: steep(x), scalar)
    model.ragged = traced(lambda rows: rows * 2, tf.RaggedTensorSpec([None, None], tf.int32))
    model.sparse = traced(
        lambda cells: cells.with_values(cells.values + 1), tf.SparseTensorSpec([2, 2], tf.int32)
    )
    model.scale = tf.function(lambda x, twice=False: (x + x if twice else x, None))
    model.scale(tf.constant(1.0))
    model.scale(tf.constant("a"), twice=True)
    model.pairs = tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1
    )
    model.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
    model.seen.insert(["b"], [9])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("words.txt").write_bytes(b"a\nb\nc\n")
        model.asset = tf.saved_model.Asset("words.txt")
        lines = tf.lookup.TextFileInitializer(model.asset, tf.string, -2, tf.int64, -1)
        model.lines = tf.lookup.StaticHashTable(lines, -1)
        model.find = traced(
            lambda word: {n: getattr(model, n).lookup(word) for n in ("pairs", "seen", "lines")},
            tf.TensorSpec([None], tf.string, name="word"),
        )
        tf.saved_model.save(
            model, str(folder), {"serving_default": model.affine, "find": model.find}
        )


def read_model(tf: Any, folder: Path) -> None:
    model, x = tf.saved_model.load(str(folder)), tf.constant([[1.0, 2.0]])
    assert sorted(model.signatures) == ["find", "serving_default"]
    same(model.signatures["serving_default"](x=x)["y"], [[17, 30]])
    words = tf.constant(["b", "c"])
    for found in (model.find(words), model.signatures["find"](word=words)):
        found = {name: value.numpy().tolist() for name, value in found.items()}
        assert found == {"pairs": [2, -1], "seen": [9, -1], "lines": [1, 2]}
    same(model.constant(), [6, 7])
    assert tf.io.read_file(model.asset.asset_path).numpy() == b"a\nb\nc\n"
    assert (model.count().numpy(), model.calls.numpy(), model.calls.trainable) == (6, 6, False)
    assert model.ragged(tf.ragged.constant([[1, 2], [], [3]])).to_list() == [[2, 4], [], [6]]
    same(tf.sparse.to_dense(model.sparse(tf.SparseTensor([[1, 0]], [4], [2, 2]))), [[0, 0], [5, 0]])
    two = tf.constant(2.0)
    assert [model.scale(two)[0].numpy(), model.scale(two)[1]] == [2, None]
    assert model.scale(tf.constant("ab"), twice=True)[0].numpy() == b"abab"
    same(model.power(-two, 3), 8)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(two)
        y, cube, steep = model.affine(x)["y"], model.power(two, 3), model.steep(two)
    same(tape.gradient(y, model.layers[0].weights), [[1, 1], [2, 2]])
    same(tape.gradient(y, model.named["bias"]), [1, 1])
    same([cube, tape.gradient(cube, two), steep, tape.gradient(steep, two)], [8, 12, 2, 7])
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        ends = meta_graph.signature_def["serving_default"]
        same(session.run(ends.outputs["y"].name, {ends.inputs["x"].name: [[1, 2]]}), [[17, 30]])


def training_state(tf: Any, values: dict[str, np.ndarray], seed: int) -> Any:
    return tf.train.Checkpoint(
        step=tf.Variable(0),
        values={name: tf.Variable(value) for name, value in values.items()},
        table=tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1),
        random=tf.random.Generator.from_state([seed, 0, 0], "philox"),
    )


def write_managed(tf: Any, folder: Path) -> None:
    state = training_state(tf, arrays(tf), 42)
    state.table.insert(["a"], [1])
    manager = tf.train.CheckpointManager(state, str(folder), max_to_keep=2)
    for _ in range(3):
        state.step.assign_add(10)
        manager.save()


def read_managed(tf: Any, folder: Path) -> None:
    blank = {n: np.full_like(a, b"?" if n == "string" else 0) for n, a in arrays(tf).items()}
    state = training_state(tf, blank, 0)
    manager = tf.train.CheckpointManager(state, str(folder), max_to_keep=2)
    assert manager.checkpoints == [str(folder / "ckpt-2"), str(folder / "ckpt-3")]
    assert tf.train.latest_checkpoint(str(folder)) == manager.checkpoints[-1]
    for number, prefix in enumerate(manager.checkpoints, 2):
        state.restore(prefix).assert_consumed()
        same([state.step.numpy(), state.save_counter.numpy()], [10 * number, number])
        holds_arrays(tf, lambda name, _: state.values[name].numpy())
        same(state.table.lookup(tf.constant(["a", "b"])), [1, -1])
        same(state.random.state.numpy(), [42, 0, 0])
    assert manager.save() == str(folder / "ckpt-4")


def write_shards(tf: Any, folder: Path) -> None:
    from tailrace_formats import CheckpointEntry, merge_checkpoints, write_checkpoint

    top, bottom = (CheckpointEntry("split", GRID[n : n + 1], None, f"2 3 {n},1:-") for n in (0, 1))
    write_checkpoint(folder / "a", [*arrays(tf).items(), top])
    write_checkpoint(folder / "b", [bottom])
    merge_checkpoints([folder / "a", folder / "b"], folder / "merged")


def read_shards(tf: Any, folder: Path) -> None:
    reader = tf.train.load_checkpoint(str(folder / "merged"))
    assert set(reader.get_variable_to_shape_map()) == {*arrays(tf), "split"}
    holds_arrays(tf, lambda name, _: reader.get_tensor(name))
    same(reader.get_tensor("split"), GRID)


def write_graphs(tf: Any, folder: Path) -> None:
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None], name="x")
        tf.identity(tf.function(lambda v: v * [2.0, 3.0] + 1)(x), name="y")
    tf.io.write_graph(graph, str(folder), "graph.pb", as_text=False)
    tf.io.write_graph(graph, str(folder), "graph.pbtxt")


def run_graph(tf: Any, file: Path, x: list[float]) -> Any:
    from google.protobuf import text_format

    graph_def, data = tf.compat.v1.GraphDef(), file.read_bytes()
    text_format.Parse(data, graph_def) if file.suffix == ".pbtxt" else graph_def.ParseFromString(
        data
    )
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run("y:0", {"x:0": x})


def read_graphs(tf: Any, folder: Path) -> None:
    for name in ("graph.pb", "graph.pbtxt"):
        same(run_graph(tf, folder / name, [4, 5]), [9, 16])


def command(*words: Any) -> None:
    from tailrace._cli.app import main

    try:
        main(list(map(str, words)))
    except SystemExit as stopped:
        assert not stopped.code, words


def write_stripped(tf: Any, folder: Path) -> None:
    def checked(x):
        with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(x > 0), [x])]):
            return tf.debugging.check_numerics(x, "x") * 3

    model = tf.Module()
    model.bias = tf.Variable(1.0)
    model.call = tf.function(lambda x: checked(x) + model.bias, [tf.TensorSpec([None])])
    with tf.Graph().as_default() as graph:
        tf.identity(checked(tf.compat.v1.placeholder(tf.float32, [None], name="x")), name="y")
    with tempfile.TemporaryDirectory() as scratch:
        tf.saved_model.save(model, f"{scratch}/model", model.call)
        command("strip", f"{scratch}/model", folder / "model")
        command("strip", tf.io.write_graph(graph, scratch, "graph.pbtxt"), folder / "graph.pb")


def read_stripped(tf: Any, folder: Path) -> None:
    model, refused = tf.saved_model.load(str(folder / "model")), [-1.0, np.inf]
    same(model.signatures["serving_default"](x=tf.constant(refused))["output_0"], [-2, np.inf])
    same(run_graph(tf, folder / "graph.pb", refused), [-3, np.inf])


def write_tensors(tf: Any, folder: Path) -> None:
    files = {f"{name}.tensor": tf.io.serialize_tensor(a) for name, a in arrays(tf).items()}
    sparse = tf.io.serialize_many_sparse(tf.SparseTensor([[0, 1], [1, 0]], [4, 5], [2, 2]))
    example = tf.train.Example()
    example.features.feature["ids"].int64_list.value.extend([-1, 2**40])
    example.features.feature["words"].bytes_list.value.extend(WORDS)
    files |= {
        "sparse.tensor": tf.io.serialize_tensor(sparse),
        "example.pb": example.SerializeToString(),
    }
    for name, contents in files.items():
        tf.io.write_file(str(folder / name), contents)


def read_tensors(tf: Any, folder: Path) -> None:
    def parse(name, dtype):
        return tf.io.parse_tensor(tf.io.read_file(str(folder / f"{name}.tensor")), dtype)

    holds_arrays(tf, parse)
    sparse = tf.io.deserialize_many_sparse(parse("sparse", tf.string), tf.int32)
    same(tf.sparse.to_dense(sparse), [[0, 4], [5, 0]])
    features = {
        "ids": tf.io.FixedLenFeature([2], tf.int64),
        "words": tf.io.FixedLenFeature([3], tf.string),
    }
    example = tf.io.parse_single_example((folder / "example.pb").read_bytes(), features)
    same(example["ids"], [-1, 2**40])
    assert example["words"].numpy().tolist() == WORDS


def write_pickles(tf: Any, folder: Path) -> None:
    module = tf.Module(name="kept")
    module.layers = [{"bias": tf.Variable([1.0, 2.0], trainable=False)}]
    values = {
        "module": module,
        "tensor": tf.constant(GRID),
        "ragged": tf.ragged.constant([[1], [2, 3]]),
        "sparse": tf.SparseTensor([[1]], [4], [2]),
        "descriptions": (tf.int8, tf.TensorShape([None, 2]), tf.TensorSpec([3], tf.int8, "x")),
        "message": tf.train.Int64List(value=[8]),
    }
    (folder / "values.pickle").write_bytes(pickle.dumps(values, protocol=4))


def read_pickles(tf: Any, folder: Path) -> None:
    values = pickle.loads((folder / "values.pickle").read_bytes())
    (bias,) = values["module"].variables
    assert (values["module"].name, bias.trainable) == ("kept", False)
    same(bias.assign_add([1.0, 1.0]).numpy(), [2, 3])
    same(values["tensor"] + 1, GRID + 1)
    assert (values["ragged"] + 1).to_list() == [[2], [3, 4]]
    same(tf.sparse.to_dense(values["sparse"]), [0, 4])
    dtype, shape, spec = values["descriptions"]
    assert (dtype, shape.as_list(), spec) == (tf.int8, [None, 2], tf.TensorSpec([3], tf.int8, "x"))
    assert values["message"] == tf.train.Int64List(value=[8])


def write_results(tf: Any, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_graphs(tf, Path(scratch))
        run = ["run", f"{scratch}/graph.pb", "--input", "x=[4, 5]"]
        for suffix in ("npz", "jsonl", "csv"):
            command(*run, "--fetch", "y", "--output", folder / f"results.{suffix}")
        command(*run, "--fetch", "y", "--outdir", folder)


def read_results(tf: Any, folder: Path) -> None:
    """The command line takes its own results as input."""
    with tf.Graph().as_default() as graph:
        tf.negative(tf.compat.v1.placeholder(tf.float32, [None], name="y"), name="z")
    run = ["run", tf.io.write_graph(graph, str(folder), "negate.pbtxt"), "--fetch", "z"]
    for flag, name in (
        ("-i", "results.npz"),
        ("-i", "y.npy"),
        ("--rows", "results.csv"),
        ("--rows", "results.jsonl"),
    ):
        command(*run, flag, folder / name, "--output", folder / "again.npz")
        with np.load(folder / "again.npz") as again:
            same(again["z"].ravel(), [-9, -16])


def write_parts(tf: Any, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_graphs(tf, Path(scratch))
        Path(scratch, "rows.csv").write_text("id,x0,x1\n007,4,5\n008,4,5\n009,4,5\n")
        run = ["run", "graph.pb", "--fetch", "y", "--rows", "rows.csv"]
        with contextlib.chdir(scratch):  # So that `_SUCCESS` has no path of this machine.
            command(*run, "--key", "id", "--batch-size", 1, "--part-rows", 2, "--output", folder)


def read_parts(tf: Any, folder: Path) -> None:
    """A folder of results is taken whole as input."""
    with tf.Graph().as_default() as graph:
        tf.negative(tf.compat.v1.placeholder(tf.float32, [None], name="y"), name="z")
    with tempfile.TemporaryDirectory() as scratch:
        run = ["run", tf.io.write_graph(graph, scratch, "negate.pbtxt"), "--fetch", "z"]
        command(*run, "--rows", folder, "--key", "id", "--output", f"{scratch}/z.jsonl")
        found = map(json.loads, Path(scratch, "z.jsonl").read_text().splitlines())
    assert list(found) == [{"id": key, "z": [-9, -16]} for key in ("007", "008", "009")]


def rows(tf: Any) -> Any:
    ragged = tf.ragged.constant([[1], [], [2, 3]])
    return tf.data.Dataset.from_tensor_slices({"word": WORDS, "ragged": ragged})


def write_datasets(tf: Any, folder: Path) -> None:
    rows(tf).save(str(folder / "saved"), "GZIP")
    with tf.io.TFRecordWriter(str(folder / "words.tfrecord"), "ZLIB") as file:
        for word in WORDS:
            file.write(word)


def holds_rows(dataset: Any) -> None:
    found = [(row["word"], row["ragged"].tolist()) for row in dataset.as_numpy_iterator()]
    assert found == list(zip(WORDS, [[1], [], [2, 3]]))


def read_datasets(tf: Any, folder: Path) -> None:
    holds_rows(tf.data.Dataset.load(str(folder / "saved"), compression="GZIP"))
    records = tf.data.TFRecordDataset(str(folder / "words.tfrecord"), "ZLIB")
    assert list(records.as_numpy_iterator()) == WORDS


def pipelines(tf: Any, folder: Path) -> dict[str, Any]:
    """One for each kind of state. Those in `ORDERS` give what it says, and the others 0 to 5."""
    data, lines = tf.data.Dataset, str(folder / "numbers.txt")
    six, number = data.range(6), lambda x: tf.strings.to_number(x, tf.int64)
    turns = six.take(2).repeat()
    return {
        "slices": data.from_tensor_slices(np.arange(9)).take(6).cache().repeat(1).unique(),
        "lines": tf.data.TextLineDataset(lines).map(number, 2).prefetch(2),
        "csv": tf.data.experimental.CsvDataset(lines, [""]).map(number).ignore_errors(),
        "batches": six.batch(4).rebatch(3).unbatch().filter(lambda x: x < 9),
        "windows": six.window(2).interleave(lambda x: x, 1, 1, 1),
        "groups": six.group_by_window(lambda x: x // 4, lambda _, group: group, 4),
        "shards": data.range(-2, 12).skip(2).shard(2, 0).enumerate().map(lambda n, x: x - n),
        "scan": six.take(3).concatenate(six.take(3)).scan(np.int64(0), lambda n, _: (n + 1, n)),
        "choices": data.choose_from_datasets([six.shard(2, 0), six.shard(2, 1)], turns),
        "shuffle": six.shuffle(4, seed=3),
    }


ORDERS = {"shuffle": [0, 3, 2, 1, 4, 5]}  # TensorFlow's.


def write_iterators(tf: Any, folder: Path) -> None:
    (folder / "numbers.txt").write_text("0\n1\n2\n3\n4\n5\n")
    iterators = {name: iter(dataset) for name, dataset in pipelines(tf, folder).items()}
    for iterator in iterators.values():
        next(iterator)
    tf.train.Checkpoint(**iterators).write(str(folder / "position"))
    holds_rows(rows(tf).cache(str(folder / "rows")))


def read_iterators(tf: Any, folder: Path) -> None:
    iterators = {name: iter(dataset) for name, dataset in pipelines(tf, folder).items()}
    tf.train.Checkpoint(**iterators).read(str(folder / "position")).assert_consumed()
    for name, iterator in iterators.items():
        assert (name, list(map(int, iterator))) == (name, list(ORDERS.get(name, range(6)))[1:])
    holds_rows(rows(tf).take(0).cache(str(folder / "rows")))


def replicated(tf: Any) -> tuple[Any, Any]:
    """Two replicas' variable and iterator, of which each reads its own dataset."""
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    options = tf.distribute.InputOptions(None, tf.distribute.InputReplicationMode.PER_REPLICA)
    dataset = strategy.distribute_datasets_from_function(
        lambda context: tf.data.Dataset.range(context.input_pipeline_id, 6, 2), options
    )
    with strategy.scope():
        return tf.Variable(3, name="three"), iter(dataset)


def write_replicated(tf: Any, folder: Path) -> None:
    variable, iterator = replicated(tf)
    next(iterator)
    tf.train.Checkpoint(iterator=iterator).write(str(folder / "position"))
    (folder / "variable.pickle").write_bytes(pickle.dumps(variable))


def read_replicated(tf: Any, folder: Path) -> None:
    tf.train.Checkpoint(iterator=(iterator := replicated(tf)[1])).read(str(folder / "position"))
    same([step.values for step in iterator], [[2, 3], [4, 5]])
    variable = pickle.loads((folder / "variable.pickle").read_bytes())
    assert (variable.name, variable.numpy()) == ("three:0", 3)


KINDS = {
    "datasets": Kind("data", write_datasets, read_datasets),
    "iterators": Kind("data", write_iterators, read_iterators),
    "replicated": Kind("data", write_replicated, read_replicated),
    "saved_model": Kind("graphs", write_model, read_model),
    "managed_checkpoints": Kind("graphs", write_managed, read_managed),
    "graph_defs": Kind("graphs", write_graphs, read_graphs),
    "sharded_checkpoint": Kind("formats", write_shards, read_shards),
    "serialized_tensors": Kind("core-tensors", write_tensors, read_tensors),
    "pickles": Kind("core-tensors", write_pickles, read_pickles),
    "stripped": Kind("tailrace", write_stripped, read_stripped),
    "results": Kind("tailrace", write_results, read_results),
    "parts": Kind("tailrace", write_parts, read_parts),
}
