"""Each kind of model on disk, and files that are not what they should be."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import tailrace as tf
from scanned_models import attach, graph_model, node, object_model, save, text
from tailrace_base.errors import DataLossError, NotFoundError
from tailrace_filesystems import gfile, write_bytes
from tailrace_formats import protos
from tailrace_sandbox._report import Report
from tailrace_sandbox._scanner import scan

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
CLEAN = graph_model(node("y", "NoOp"), asset="y:0")


def places(report):
    return [(finding.op, finding.node) for finding in report.findings]


@pytest.mark.parametrize("reads_input", [False, True])
def test_a_saved_model_with_an_asset_a_table_and_variables(tmp_path, reads_input):
    (tmp_path / "words.txt").write_text("a\nb\n")
    root = tf.Module()
    root.asset = tf.saved_model.Asset(str(tmp_path / "words.txt"))
    root.label = tf.Variable("label")
    lines = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
    root.table = tf.lookup.StaticHashTable(lines, -1)

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def serve(x):
        contents = tf.io.read_file(x if reads_input else root.asset)
        return {"text": contents + root.label, "id": root.table.lookup(x)}

    tf.saved_model.save(root, str(tmp_path / "m"), signatures=serve)
    report = scan(tmp_path / "m")
    assert [f.op for f in report.findings] == ["ReadFile"] * reads_input
    assert report.warnings == ()


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "..\\x", "%2e%2e/x", "C:x", "a\0"])
def test_an_asset_name_that_leaves_the_folder(tmp_path, name):
    model = graph_model(node("y", "NoOp"))
    asset = protos.AssetFileDef(filename=name).SerializeToString()
    model.collection_def["saved_model_assets"].any_list.value.add(value=asset)
    assert places(scan(save(tmp_path, model))) == [("Asset", name)]


@posix
@pytest.mark.parametrize(
    "name",
    [
        "assets/b",
        "variables",
        "variables/variables.index",
        "keras_metadata.pb",
        "saved_model.pbtxt",
    ],
)
@pytest.mark.parametrize("kind", ["link", "broken link", "loop", "pipe"])
def test_links_and_pipes_in_a_saved_model(tmp_path, name, kind):
    path = save(tmp_path / "m", CLEAN) / name
    path.parent.mkdir(exist_ok=True)
    (tmp_path / "m-secret").write_text("secret")
    targets = {"link": tmp_path / "m-secret", "broken link": tmp_path / "none", "loop": path}
    os.mkfifo(path) if kind == "pipe" else path.symlink_to(targets[kind])
    for model in (tmp_path / "m", f"file://{tmp_path}/m", tmp_path / "m" / "saved_model.pb"):
        assert places(scan(model)) == [("File", name)]


@posix
def test_links_within_the_folder_are_followed(tmp_path):
    folder = save(tmp_path / "m", CLEAN)
    (folder / "extra").mkdir()
    (folder / "assets" / "more").symlink_to("../extra")
    (folder / "extra" / "back").symlink_to("../assets")
    (tmp_path / "current").symlink_to(folder)
    assert scan(tmp_path / "current").ok
    (folder / "extra" / "out").symlink_to(tmp_path)
    assert places(scan(tmp_path / "current")) == [("File", "assets/more/out")]


@posix
@pytest.mark.parametrize(
    ("pipe", "given"),
    [("g.pb", "g.pb"), ("checkpoint", ""), ("c-0", "c-?"), ("saved_model.pb", "")],
)
def test_a_pipe_is_never_opened(tmp_path, pipe, given):
    os.mkfifo(tmp_path / pipe)
    [finding] = scan(tmp_path / given).findings
    assert "pipe" in finding.risk


def test_every_node_of_a_frozen_graph_counts(tmp_path):
    graph = graph_model(node("y", "NoOp"), text("p", "x"), node("r", "ReadFile", "p")).graph_def
    (tmp_path / "g.pbtxt").write_bytes(protos.serialize(graph, as_text=True))
    assert [str(f).partition(":")[0] for f in scan(tmp_path / "g.pbtxt").findings] == [
        "ReadFile at graph > r"
    ]


def checkpoint(folder):
    return tf.train.Checkpoint(v=tf.Variable(np.ones(2))).write(str(folder / "c"))


def meta(path, *others):
    saver = {"filename_tensor_name": "p:0", "restore_op_name": "r", "save_tensor_name": "done:0"}
    nodes = [text("p", "model"), node("r", "RestoreV2", "p"), node("s", "SaveV2", "p")]
    model = graph_model(*nodes, node("done", "Identity", "p", "^s"), *others, saver=saver)
    path.write_bytes(protos.serialize(model))
    return path


def test_a_checkpoint_is_judged_by_the_graph_beside_it(tmp_path):
    prefix = checkpoint(tmp_path)
    assert scan(prefix) == Report()
    assert scan(meta(tmp_path / "c.meta")) == scan(prefix) == Report()
    meta(tmp_path / "c.meta", node("y", "Shape", "r", "^s"))
    for model in (prefix, tmp_path, f"{prefix}.meta", f"{prefix}.index"):
        assert sorted(places(scan(model))) == [("RestoreV2", "r"), ("SaveV2", "s")]


@posix
def test_a_checkpoint_must_lie_within_its_folder(tmp_path):
    (folder := tmp_path / "m").mkdir()
    prefix = checkpoint(tmp_path)
    (folder / "checkpoint").write_text('model_checkpoint_path: "../c"')
    assert not scan(folder).ok and not scan(meta(folder / "graph.meta")).ok
    (folder / "c.index").symlink_to(f"{prefix}.index")
    assert places(scan(folder / "c")) == [("File", "c.index")]


def test_a_uri_in_a_checkpoint_file_is_not_visited(tmp_path):
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "unregistered://bucket/c"')
    assert places(scan(tmp_path)) == [("File", "unregistered://bucket/c")]


def test_a_model_at_a_uri(tmp_path):
    gfile.makedirs(folder := "ram://scanned")
    save(tmp_path, graph_model(node("y", "Abort")))
    write_bytes(f"{folder}/saved_model.pb", (tmp_path / "saved_model.pb").read_bytes())
    try:
        assert places(scan(folder)) == [("Abort", "y")]
    finally:
        gfile.rmtree(folder)


def test_an_unreadable_model_is_an_error(tmp_path):
    with pytest.raises(NotFoundError):
        scan(tmp_path / "none")
    (tmp_path / "saved_model.pb").write_bytes(b"\x12\xff\x01")
    with pytest.raises(DataLossError):
        scan(tmp_path)


@pytest.mark.parametrize("spelling", ["lambda", "\\u006cambda"])
def test_bytecode_in_keras_metadata_is_a_warning(tmp_path, spelling):
    def layer(name, kind):
        config = {"name": name, "function": ["4wEAAAA=", None, None], "function_type": kind}
        return json.dumps({"class_name": "Lambda", "config": config}).replace("lambda", spelling)

    model = object_model()
    attach(model, 0, "layer", user_object={"metadata": layer("old", "lambda")})
    metadata = layer("named", "function") + layer("double", "lambda") * 2
    (save(tmp_path, model) / "keras_metadata.pb").write_text(metadata)
    report = scan(tmp_path)
    found = [(w.node, *w.call_path) for w in report.warnings]
    assert report.ok and found == [("double", "keras_metadata.pb"), ("old", "saved_model.pb")]


def test_scanning_imports_no_runtime(tmp_path):
    code = f"""import sys
from tailrace_sandbox._scanner import scan
assert scan({str(save(tmp_path, CLEAN))!r}).ok
assert not {{"jax", "tailrace_tensors", "tailrace_graphs"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code], check=True)
