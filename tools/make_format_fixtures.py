"""Write the fixtures of tailrace-formats, and TensorFlow's answers about them. Needs TensorFlow.

python tools/make_format_fixtures.py
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import tensor_pb2
from tensorflow.python.framework import meta_graph, op_def_registry
from tensorflow.python.saved_model import loader_impl

from format_cases import CASES, DATA, DTYPE_FACTS, DTYPES, V1_TYPES, outcome

v1 = tf.compat.v1
SAVED_TYPES = [*DTYPES[:19], "uint32", "uint64"]
OPS = "AddN Assign ConcatV2 Conv2D IdentityN ParseExampleV2 Placeholder VarHandleOp While".split()  # noqa: SIM905
TENSOR_TEXTS = [
    "dtype: DT_FLOAT tensor_shape {dim {size: 4}} float_val: [1, 2]",
    "dtype: DT_INT32 tensor_shape {dim {size: 2} dim {size: 2}}",
    "dtype: DT_INT8 tensor_shape {dim {size: 3}} int_val: -3",
    "dtype: DT_HALF tensor_shape {dim {size: 3}} half_val: [15360, 49152]",
    "dtype: DT_BFLOAT16 half_val: 16256",
    "dtype: DT_COMPLEX64 tensor_shape {dim {size: 3}} scomplex_val: [1, 2, 3, 4]",
    "dtype: DT_BOOL tensor_shape {dim {size: 3}} bool_val: [false, true]",
    "dtype: DT_UINT64 uint64_val: 18446744073709551615",
    "dtype: DT_STRING tensor_shape {dim {size: 3}} string_val: ['a', 'b\\0']",
    "dtype: DT_STRING tensor_shape {dim {size: 2}}",
    "dtype: DT_STRING tensor_shape {dim {size: 2}} tensor_content: '\\1\\2abc'",
    "dtype: DT_DOUBLE tensor_shape {dim {size: 0} dim {size: 5}}",
    "dtype: DT_FLOAT tensor_shape {dim {size: 2}} tensor_content: 'abc'",
    "dtype: DT_FLOAT tensor_shape {dim {size: -1}}",
]


def sample(name):
    dtype = tf.as_dtype(name)
    if dtype == tf.string:
        return tf.constant([[b"", b"a\0", b"\xff"], [b"x" * 200, "é".encode(), b"z"]])
    values = np.array([[0, 1, 2], [1, 3, 1]]) * (1 - 2j if dtype.is_complex else 1)
    return tf.constant(values.astype(dtype.as_numpy_dtype), dtype)


def write_checkpoints():
    def save(op, path, rows):
        names, specs, tensors = map(list, zip(*rows))
        Path(path).parent.mkdir(exist_ok=True)
        if op == "v2":
            tf.raw_ops.SaveV2(
                prefix=path, tensor_names=names, shape_and_slices=specs, tensors=tensors
            )
        else:
            tf.raw_ops.SaveSlices(
                filename=path, tensor_names=names, shapes_and_slices=specs, data=tensors
            )

    scalars = [("scalar", "", tf.constant(2.5)), ("text", "", tf.constant("one"))]
    empty = [("empty", "", tf.zeros([0, 3])), ("no text", "", tf.constant([], tf.string))]
    save("v2", "types/ckpt", [(name, "", sample(name)) for name in SAVED_TYPES] + scalars + empty)
    save("v1", "v1/whole", [(name, "", sample(name)) for name in V1_TYPES] + scalars)
    rows = tf.reshape(tf.range(24.0), [6, 4])
    columns = tf.reshape(tf.range(400, dtype=tf.int64) % 7, [2, 200])
    words = tf.constant(["a", "bb", "", "dddd"])
    shards = [
        [
            ("rows", "6 4 0,2:-", rows[:2]),
            ("columns", "2 200 -:0,100", columns[:, :100]),
            ("words", "4 0,2", words[:2]),
        ],
        [
            ("rows", "6 4 2,4:-", rows[2:]),
            ("columns", "2 200 -:100,100", columns[:, 100:]),
            ("words", "4 2,2", words[2:]),
        ],
    ]
    for number, shard in enumerate(shards):
        save("v2", f"parts/{number}", shard)
        save("v1", f"v1/ckpt-{number:05}-of-00002", shard)
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=["parts/0", "parts/1"], destination_prefix="sharded/ckpt"
    )
    Path("sharded/checkpoint").write_text('model_checkpoint_path: "ckpt"\n')


def write_models():
    Path("words.txt").write_text("a\nb\n")
    module = tf.Module()
    module.scale, module.words = tf.Variable(3.0), tf.saved_model.Asset("words.txt")
    tf.saved_model.save(module, "tf2")
    builder = v1.saved_model.Builder("tf1")
    with tf.Graph().as_default() as graph, v1.Session() as session:
        assets = [tf.constant("words.txt", name="asset")]
        tf.negative(v1.placeholder(tf.float32, name="x"), name="y")
        main, legacy = tf.no_op("main"), tf.no_op("legacy")
        for name, as_text in (("g.pb", False), ("g.pbtxt", True)):
            tf.io.write_graph(graph, ".", name, as_text)
        for name, as_text in (("g.meta", False), ("meta.txt", True)):
            v1.train.export_meta_graph(name, as_text=as_text)
        builder.add_meta_graph_and_variables(session, ["serve"], None, assets, main_op=main)
        graph.clear_collection("saved_model_main_op")
        graph.add_to_collection("legacy_init_op", legacy)
        builder.add_meta_graph(["serve", "gpu"])
    builder.save(as_text=True)
    Path("words.txt").unlink()
    Path("tf2/fingerprint.pb").unlink()


def select_meta_graph(folder, tags):
    tf.saved_model.load(folder, tags)
    loader = loader_impl.SavedModelLoader(folder)
    if tags is None:
        return loader.saved_model.meta_graphs[0]
    return loader.get_meta_graph_def_from_tags(tf.nest.flatten(tags))


def init_op_name(graph):
    with tf.Graph().as_default():
        meta_graph.import_scoped_meta_graph(graph)
        return loader_impl.get_init_op(graph).name


def restore(prefix, name, spec, dtype):
    return tf.raw_ops.RestoreV2(
        prefix=prefix, tensor_names=[name], shape_and_slices=[spec], dtypes=[tf.as_dtype(dtype)]
    )[0].numpy()


API = SimpleNamespace(
    load_checkpoint=tf.train.load_checkpoint,
    list_variables=tf.train.list_variables,
    load_variable=tf.train.load_variable,
    latest_checkpoint=tf.train.latest_checkpoint,
    restore=restore,
    read_saved_model=lambda folder: loader_impl.parse_saved_model(folder) and folder,
    select_meta_graph=select_meta_graph,
    asset_paths=lambda graph, folder: loader_impl.get_asset_tensors(folder, graph),
    init_op_name=init_op_name,
    read_meta_graph=meta_graph.read_meta_graph_file,
)


def ask(question):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(DATA, scratch, dirs_exist_ok=True)
        return outcome(question, API)


def tensor_rows():
    """Serialized `TensorProto`s, with what TensorFlow's runtime makes of each."""
    protos = [text_format.Parse(text, tensor_pb2.TensorProto()) for text in TENSOR_TEXTS]
    for name in SAVED_TYPES:
        array = sample(name).numpy()
        protos += [tf.make_tensor_proto(a, tf.as_dtype(name)) for a in (array, array[1:, 1:2])]

    def parse(proto):
        array = tf.io.parse_tensor(proto.SerializeToString(), tf.as_dtype(proto.dtype)).numpy()
        return np.asarray(array)

    return {proto.SerializeToString().hex(): outcome(parse, proto) for proto in protos}


def main():
    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir(parents=True)
    with contextlib.chdir(DATA):
        write_checkpoints()
        write_models()
    op_defs = {op: op_def_registry.get(op) for op in OPS}
    answers = {
        "cases": {name: ask(question) for name, question in CASES.items()},
        "dtypes": {
            name: [outcome(getattr, tf.as_dtype(name), fact) for fact in DTYPE_FACTS]
            for name in DTYPES
        },
        "tensors": tensor_rows(),
        "ops": {op: op_def.SerializeToString().hex() for op, op_def in op_defs.items()},
    }
    sections = (
        f'"{title}": {{\n'
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(row)}" for key, row in rows.items())
        + "\n}"
        for title, rows in answers.items()
    )
    (DATA / "answers.json").write_text("{" + ",\n".join(sections) + "}\n")


if __name__ == "__main__":
    main()
