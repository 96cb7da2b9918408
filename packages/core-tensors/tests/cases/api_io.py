import gzip
import tempfile
from pathlib import Path

from op_cases import Script, f32, i32, i64, rand, text

RECORDS = [
    {"v": [3, 1, 4, 1], "s": [b"a"], "x": [0.5, 1.5], "at": [7, 2], "splits": [0, 1, 4]}
    | {"lengths": [3, 0, 1], "starts": [0, 2], "limits": [1, 4], "rows": [0, 0, 2, 2], "two": [2]},
    {"v": [5, 9], "x": [2.5], "at": [1], "splits": [0, 2, 2]}
    | {"lengths": [2], "starts": [0], "limits": [0, 2], "rows": [1, 1], "two": [1, 1]},
]


def feature(tf, values):
    kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0])]
    return tf.train.Feature(**{kind: {"value": values}})


def features(tf, record):
    return tf.train.Features(feature={key: feature(tf, values) for key, values in record.items()})


def sequence(tf, context, steps):
    lists = {
        key: tf.train.FeatureList(feature=[feature(tf, step[key]) for step in steps])
        for key in ("v", "lengths", "limits")
    }
    return tf.train.SequenceExample(
        context=features(tf, context), feature_lists=tf.train.FeatureLists(feature_list=lists)
    ).SerializeToString()


def parts(x):
    if isinstance(x, dict):
        return {key: parts(value) for key, value in x.items()}
    if hasattr(x, "nested_row_splits"):
        return [x.flat_values, *x.nested_row_splits]
    return [x.indices, x.values, x.dense_shape] if hasattr(x, "dense_shape") else x


def parsed(label, spec):
    """The features that `spec(tf.io)` gives, of a batch and of its first record alone."""

    def run(tf):
        batch = [tf.train.Example(features=features(tf, x)).SerializeToString() for x in RECORDS]
        wanted = spec(tf.io)
        return parts(tf.io.parse_example(batch, wanted)), parts(
            tf.io.parse_single_example(batch[0], wanted)
        )

    return Script(f"parse_example-{label}", run)


def partitioned(*partitions):
    def spec(io):
        given = [getattr(io.RaggedFeature, kind)(value) for kind, value in partitions]
        return {"r": io.RaggedFeature("int64", "v", given)}

    return parsed("-".join(kind for kind, _ in partitions), spec)


def sequences(tf):
    io, rows = tf.io, [tf.io.RaggedFeature.RowLimits("limits")]
    batch = [sequence(tf, RECORDS[0], RECORDS), sequence(tf, RECORDS[1], RECORDS[1:])]
    context = {
        "s": io.FixedLenFeature([], tf.string, "none"),
        "x": io.VarLenFeature(tf.float32),
        "r": io.RaggedFeature(tf.int64, "v", rows),
    }
    lists = {
        "absent": io.FixedLenSequenceFeature([2], tf.int64, allow_missing=True),
        "lengths": io.VarLenFeature(tf.int64),
        "r": io.RaggedFeature(tf.int64, "v", rows, tf.int64),
        "v": io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    }
    steps = {"v": io.FixedLenSequenceFeature([2], tf.int64)}
    results = [
        *io.parse_sequence_example(batch, context, lists),
        *io.parse_single_sequence_example(batch[0], context, lists),
        *io.parse_sequence_example(batch[1:], sequence_features=steps),
    ]
    return list(map(parts, results))


def files(tf):
    with tempfile.TemporaryDirectory() as folder:
        tf.io.write_file(f"{folder}/new/a.bin", b"\0\xff")
        found = tf.io.matching_files(f"{folder}/*/*"), tf.io.match_filenames_once(f"{folder}/*/a*")
        names = [text(Path(path.decode()).name) for paths in found for path in paths.numpy()]
        return names, tf.io.read_file(found[0][0])


def sparse_round_trip(tf):
    x = tf.SparseTensor([[0, 1], [2, 0]], f32([1, 2]), [3, 2])
    back = tf.io.deserialize_many_sparse(tf.io.serialize_many_sparse(x), tf.float32)
    return parts(back), tf.io.serialize_sparse(x)


def graph_files(tf):
    message = features(tf, {"a": [1]})
    with tempfile.TemporaryDirectory() as folder:
        paths = [tf.io.write_graph(message, f"{folder}/new", f"{flag}", flag) for flag in (0, 1)]
        return list(map(tf.io.read_file, paths))


def wav(tf):
    file = tf.audio.encode_wav(rand(4, 2, low=-1, high=1), 8000)
    return file, tf.audio.decode_wav(file, 1, 6)


def call(name, label, *args, **kwargs):
    return Script(f"{name}-{label}", lambda tf: getattr(tf.io, name)(*args, **kwargs))


CASES = [
    parsed(
        "plain",
        lambda io: {
            "s": io.FixedLenFeature((), "string", ""),
            "absent": io.FixedLenFeature([2, 1], "float32", [1, 2]),
            "v": io.FixedLenSequenceFeature([2], "int64", True, -1),
            "at": io.FixedLenSequenceFeature([], "int64", True),
            "x": io.VarLenFeature("float32"),
            "rows": io.RaggedFeature("int64"),
        },
    ),
    parsed("sparse", lambda io: {"y": io.SparseFeature("at", "x", "float32", 9)}),
    parsed(
        "sparse-2d", lambda io: {"y": io.SparseFeature(["at", "at"], "x", "float32", [9, 8], True)}
    ),
    parsed("required", lambda io: {"s": io.FixedLenFeature([], "string")}),
    parsed("not-allowed-missing", lambda io: {"v": io.FixedLenSequenceFeature([], "int64")}),
    parsed("unknown-shape", lambda io: {"v": io.FixedLenFeature([None], "int64")}),
    parsed("not-a-feature", lambda io: {"v": "int64"}),
    parsed("nothing", lambda io: {}),
    partitioned(("RowSplits", "splits")),
    partitioned(("RowLengths", "lengths")),
    partitioned(("RowStarts", "starts")),
    partitioned(("RowLimits", "limits")),
    partitioned(("ValueRowIds", "rows")),
    partitioned(("UniformRowLength", 2)),
    partitioned(("RowLengths", "two"), ("RowSplits", "splits")),
    partitioned(("UniformRowLength", 2), ("RowLimits", "limits")),
    Script("RaggedFeature-dtype", lambda tf: tf.io.RaggedFeature(tf.int32)),
    Script("RaggedFeature-partition", lambda tf: tf.io.RaggedFeature(tf.int64, partitions=["a"])),
    Script("parse_sequence_example", sequences),
    call(
        "decode_json_example", "one", '{"features":{"feature":{"a":{"int64List":{"value":[1]}}}}}'
    ),
    call("decode_raw", "big-endian", ["abcd", "efgh"], "int16", False),
    call("decode_raw", "fixed", ["a", "bcdef"], "uint8", fixed_length=3),
    call("encode_base64", "padded", [b"\xfb\xff", b""], True),
    call("decode_base64", "unpadded", "-_8"),
    call("decode_compressed", "gzip", gzip.compress(b"text"), "GZIP"),
    call(
        "decode_csv",
        "defaults",
        ["1;x;NA;a", '2;y;3.5;"b;c"'],
        [i64([]), 0.5, [""]],
        ";",
        True,
        "NA",
        [0, 2, 3],
    ),
    call("decode_csv", "falling-columns", "1,2", [0, 0], select_cols=[1, 0]),
    call("serialize_tensor", "matrix", i32([[1, 2]])),
    Script("parse_tensor", lambda tf: tf.io.parse_tensor(tf.io.serialize_tensor(["a"]), tf.string)),
    Script("serialize_sparse", sparse_round_trip),
    Script("files", files),
    Script("write_graph", graph_files),
    call(
        "decode_proto",
        "text",
        "value: [1, 2]",
        "tensorflow.Int64List",
        ["value"],
        ["int64"],
        message_format="text",
    ),
    call(
        "encode_proto",
        "bytes",
        [[1], [2]],
        [[["a", ""], ["b", "c"]]],
        ["value"],
        "tensorflow.BytesList",
    ),
    Script("wav", wav),
]
