import gzip
import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tailrace_formats as formats
from format_cases import LFS_POINTER, V1
from tailrace_base import errors
from tailrace_formats import protos

NODES = ["asset", "x", "y", "main", "legacy"]  # As in the fixtures.
READERS = {
    "g.pb": formats.read_graph_def,
    "g.pbtxt": formats.read_graph_def,
    "g.meta": formats.read_meta_graph,
    "meta.txt": formats.read_meta_graph,
    "tf2/saved_model.pb": lambda _: formats.read_saved_model("tf2"),
}


@pytest.mark.parametrize(
    ("typed", "kind", "resolved"),
    [
        ("tf2", "saved_model", "tf2"),
        ("tf2/saved_model.pb", "saved_model", "tf2"),
        ("tf1/saved_model.pbtxt", "saved_model", "tf1"),
        ("g.pb", "graph_def", "g.pb"),
        ("g.pbtxt", "graph_def", "g.pbtxt"),
        ("g.meta", "meta_graph", "g.meta"),
        ("meta.txt", "meta_graph", "meta.txt"),
        ("sharded", "checkpoint", "sharded/ckpt"),
        ("types", "checkpoint", "types/ckpt"),
        ("types/ckpt", "checkpoint", "types/ckpt"),
        ("types/ckpt.index", "checkpoint", "types/ckpt"),
        ("types/ckpt.data-00000-of-00001", "checkpoint", "types/ckpt"),
        ("v1/whole", "checkpoint", "v1/whole"),
        (V1, "checkpoint", V1),
    ],
)
def test_identify(typed, kind, resolved, data):
    found_kind, path = formats.identify_model(Path(typed))
    assert (found_kind, Path(path)) == (kind, Path(resolved))


def test_contents_outweigh_a_misleading_name(data):
    shutil.copy("g.meta", "meta.pb")
    assert formats.identify_model("meta.pb") == ("meta_graph", "meta.pb")
    with pytest.raises(errors.DataLossError, match="Load the folder tf2 as a SavedModel"):
        formats.read_graph_def("tf2/saved_model.pb")
    shutil.copy("g.pb", "tf2/saved_model.pb")
    assert formats.identify_model("tf2/saved_model.pb")[0] == "graph_def"
    with pytest.raises(OSError, match="frozen graph"):
        formats.read_saved_model("tf2")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: b"\n# exported by hand\n\n" + text.replace(b"  ", b"\t"),
    ],
)
def test_text_graphs_as_editors_save_them(resave, data):
    for name, kind in (("g.pbtxt", "graph_def"), ("meta.txt", "meta_graph")):
        Path(name).write_bytes(resave(Path(name).read_bytes()))
        assert formats.identify_model(name) == (kind, name)
    assert formats.read_graph_def("g.pbtxt") == formats.read_graph_def("g.pb")
    assert [node.name for node in formats.read_meta_graph("meta.txt").graph_def.node] == NODES


def write(contents):
    return lambda path: Path(path).write_bytes(contents)


def keras(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", "{}")


def versions(path):
    for version in ("9", "10"):
        shutil.copytree("tf2", Path(path, version))


@pytest.mark.parametrize(
    "read", [formats.read_saved_model, formats.identify_model], ids=["read", "identify"]
)
@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("model", keras, r"\.keras file.*model\.export"),
        ("M.KERAS", write(b"anything"), r"\.keras file"),
        ("model", write(b"\x89HDF\r\n\x1a\n"), r"\.h5 model.*model\.export"),
        ("model", write(b"\x1c\0\0\0TFL3"), r"\.tflite.*LiteRT"),
        ("model.pb", write(LFS_POINTER), "git lfs pull"),
        ("model.h5", write(LFS_POINTER), "git lfs pull"),
        ("model.pb", write(b""), "is empty"),
        ("model.pb", write(b"\n\n<!DOCTYPE html>"), "web page"),
        ("model.tar.gz", write(gzip.compress(b"x")), "Unpack it"),
        ("served", versions, r"parent of version folders \(9, 10\).*served.10$"),
        ("tf2", lambda _: Path("tf2/saved_model.pb").unlink(), "saved_model.pb is missing"),
        ("empty", lambda path: Path(path).mkdir(), "saved_model.pb"),
    ],
)
def test_not_a_model(read, name, make, words, data):
    make(name)
    with pytest.raises(OSError, match=words):
        read(name)


def test_the_file_in_place_of_its_folder(data):
    with pytest.raises(OSError, match=r"Give its folder: tf2$"):
        formats.read_saved_model("tf2/saved_model.pb")


def test_a_cut_file_is_both_lost_data_and_an_os_error(data):
    path = Path("tf2/saved_model.pb")
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(errors.DataLossError, match="cut short") as caught:
        formats.read_saved_model("tf2")
    assert isinstance(caught.value, OSError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_wrong_tags_list_the_right_ones(data):
    with pytest.raises(RuntimeError, match=re.escape("[['serve'], ['gpu', 'serve']]")):
        formats.select_meta_graph(formats.read_saved_model("tf1"), "train")


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "..\\x", "C:\\x"])
def test_an_asset_may_not_leave_its_folder(name):
    with pytest.raises(errors.InvalidArgumentError, match="outside its assets"):
        formats.asset_paths(protos.MetaGraphDef(asset_file_def=[{"filename": name}]), "model")


def test_assets_in_the_older_collection():
    graph = protos.MetaGraphDef()
    asset = protos.AssetFileDef(tensor_info={"name": "a:0"}, filename="sub/a..txt")
    graph.collection_def["saved_model_assets"].any_list.value.add().Pack(asset)
    assert Path(formats.asset_paths(graph, "model")["a:0"]) == Path("model/assets/sub/a..txt")
    assert formats.init_op_name(graph) is None


@settings(
    max_examples=300,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(name=st.sampled_from(list(READERS)), choices=st.data())
def test_damage_gives_a_graph_or_lost_data(name, choices, data):
    original = Path(name).read_bytes()
    position = choices.draw(st.integers(0, len(original) - 1))
    tail = choices.draw(st.sampled_from([b"", original[position + 1 :]]))
    Path(name).write_bytes(original[:position] + choices.draw(st.binary(max_size=2)) + tail)
    try:
        assert READERS[name](name).ByteSize() > 0
    except errors.DataLossError as error:
        assert Path(name).name in str(error)
    finally:
        Path(name).write_bytes(original)


def test_reading_local_files_imports_nothing_heavy(data):
    program = """
import sys, tailrace_formats as formats
formats.read_saved_model("tf2"), formats.load_variable("sharded", "rows")
print({"cramjam", "fsspec", "jax"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
