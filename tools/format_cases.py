"""Questions that are put to both TensorFlow and tailrace-formats.

Each takes `api`, which has tailrace-formats' names, and runs in a scratch copy of the fixtures.
make_format_fixtures.py records TensorFlow's outcomes, and the tests compare tailrace's with them.
"""

import os
import shutil
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[1] / "packages/formats/tests/data"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize 9\n" % (b"0" * 64)
DTYPES = """
    float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 bfloat16
    qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 float8_e5m2
    float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2 uint2
    float4_e2m1fn float32_ref
""".split()  # noqa: SIM905
V1_TYPES = [*DTYPES[:10], "float16"]
DTYPE_FACTS = """
    name as_datatype_enum base_dtype real_dtype is_bool is_complex is_floating is_integer
    is_quantized is_unsigned is_numpy_compatible min max
""".split()  # noqa: SIM905


def plain(value):
    """A value as JSON, with enough of its type that a wrong one shows."""
    if isinstance(value, np.ndarray | np.generic):
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        value = value.astype(value.dtype[0]) if value.dtype.names else value  # Quantized.
        return f"{kind} {value.dtype} {value.shape} {value.tolist()}"
    if isinstance(value, dict):
        return {key: plain(item) for key, item in sorted(value.items())}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, str | int | None) else repr(value)


def outcome(question, *arguments):
    """The answer as JSON, or the name of the error's class."""
    try:
        return plain(question(*arguments))
    except Exception as error:
        return {"raises": type(error).__name__}


def after(path, change, question):
    """Ask after a file is rewritten by `change`, a function of its bytes, or removed by None."""

    def ask(api):
        file = Path(path)
        if change:
            file.write_bytes(change(file.read_bytes() if file.exists() else b""))
        else:
            file.unlink()
        return question(api)

    return ask


def call(name, *arguments):
    return lambda api: getattr(api, name)(*arguments)


def contents(prefix, api):
    reader = api.load_checkpoint(prefix)
    shapes, types = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    return {name: [shapes[name], types[name], reader.get_tensor(name)] for name in shapes}


def tags_of(folder, tags, api):
    return sorted(api.select_meta_graph(api.read_saved_model(folder), tags).meta_info_def.tags)


def start_up(folder, tags, api):
    graph = api.select_meta_graph(api.read_saved_model(folder), tags)
    paths = api.asset_paths(graph, folder)
    return {name: os.fsdecode(path) for name, path in paths.items()}, api.init_op_name(graph)


def keras_file(api):
    with zipfile.ZipFile("model.keras", "w") as archive:
        archive.writestr("metadata.json", "{}")
    return api.read_saved_model("model.keras")


def version_parent(api):
    for version in ("9", "10"):
        shutil.copytree("tf2", f"served/{version}")
    return api.read_saved_model("served")


def restore(prefix, name, spec, dtype="float32"):
    return call("restore", prefix, name, spec, dtype)


def cut(data):
    return data[: len(data) // 2]


def flip(data):
    return bytes(byte ^ 1 for byte in data[:20]) + data[20:]


def written(data):
    return lambda _: data


SHARD, INDEX = "sharded/ckpt.data-00001-of-00002", "sharded/ckpt.index"
V1 = "v1/ckpt-?????-of-00002"
read_shard = restore("sharded/ckpt", "rows", "")
latest = call("latest_checkpoint", "sharded")
CASES = {
    "every type": partial(contents, "types/ckpt"),
    **{f"v1 {name}": restore("v1/whole", name, "", name) for name in V1_TYPES},
    "v1 scalar": call("load_variable", "v1/whole", "scalar"),
    "variables of a SavedModel": partial(contents, "tf2/variables/variables"),
    "list": call("list_variables", "sharded"),
    "list v1 shards": call("list_variables", V1),
    "list with a Path": call("list_variables", Path("sharded/ckpt")),
    "debug string": lambda api: api.load_checkpoint("types/ckpt").debug_string(),
    "has": lambda api: [*map(api.load_checkpoint("sharded").has_tensor, ["rows", b"rows", "x"])],
    "name with port": call("load_variable", "sharded", "rows:0"),
    "unknown name": call("load_variable", "sharded", "absent"),
    "unknown prefix": call("load_checkpoint", "sharded/absent"),
    "folder without state": call("load_checkpoint", "types"),
    "shard for prefix": call("load_checkpoint", SHARD),
    **{
        f"slice {prefix} {name} {spec!r}": restore(prefix, name, spec, dtype)
        for prefix in ("sharded/ckpt", V1)
        for name, dtype, specs in [
            ("rows", "float32", ["", "6 4 -:-", "6 4 0,2:-", "6 4 1,4:1,2", "6 4 5,1:3,1"]),
            ("columns", "int64", ["", "2 200 -:99,3", "2 200 1,1:70,2"]),
            ("words", "string", ["", "4 1,2"]),
        ]
        for spec in specs
        if prefix == V1 or dtype != "string"  # TensorFlow cannot join V2 slices of strings.
    },
    "slice of a whole tensor": restore("types/ckpt", "float32", "2 3 1,1:0,2"),
    "slice of another shape": restore("sharded/ckpt", "rows", "7 4 0,2:-"),
    "slice past the end": restore("sharded/ckpt", "rows", "6 4 5,2:-"),
    "slice of another rank": restore("sharded/ckpt", "rows", "6 4 0,2"),
    "slice in words": restore("sharded/ckpt", "rows", "the first half"),
    "missing shard": after(SHARD, None, read_shard),
    "flipped shard": after(SHARD, flip, read_shard),
    "flipped index": after(INDEX, flip, read_shard),
    "cut index": after(INDEX, cut, read_shard),
    "pointer for index": after(INDEX, written(LFS_POINTER), read_shard),
    "cut v1": after("v1/whole", cut, call("load_checkpoint", "v1/whole")),
    "latest": latest,
    "latest of nothing": call("latest_checkpoint", "absent"),
    "latest is gone": after(INDEX, None, latest),
    "latest is garbled": after("sharded/checkpoint", written(b"what?"), latest),
    "latest is unnamed": after("sharded/checkpoint", written(b""), latest),
    "latest with CRLF": after("sharded/checkpoint", lambda s: s.replace(b"\n", b"\r\n"), latest),
    **{
        f"tags {folder} {tags}": partial(tags_of, folder, tags)
        for folder in ("tf1", "tf2")
        for tags in (None, "serve", ["gpu", "serve"], ["train"], [])
    },
    "start-up tf2": partial(start_up, "tf2", None),
    "start-up main op": partial(start_up, "tf1", ["serve"]),
    "start-up legacy": partial(start_up, "tf1", ["serve", "gpu"]),
    "no SavedModel": call("read_saved_model", "absent"),
    "file for folder": call("read_saved_model", "tf2/saved_model.pb"),
    "keras": keras_file,
    "version parent": version_parent,
    "h5": after("m.h5", written(b"\x89HDF\r\n\x1a\n" * 9), call("read_saved_model", "m.h5")),
    "h5 checkpoint": after("m", written(b"\x89HDF\r\n\x1a\n" * 9), call("load_checkpoint", "m")),
    "tflite": after("m.tflite", written(b"\x1c\0\0\0TFL3"), call("read_saved_model", "m.tflite")),
    "cut SavedModel": after("tf2/saved_model.pb", cut, call("read_saved_model", "tf2")),
    "cut text SavedModel": after("tf1/saved_model.pbtxt", cut, call("read_saved_model", "tf1")),
    "pointer for SavedModel": after(
        "tf2/saved_model.pb", written(LFS_POINTER), call("read_saved_model", "tf2")
    ),
    "meta graph": lambda api: [n.name for n in api.read_meta_graph("g.meta").graph_def.node],
    "text meta graph": lambda api: [n.op for n in api.read_meta_graph("meta.txt").graph_def.node],
    "no meta graph": call("read_meta_graph", "absent.meta"),
}
