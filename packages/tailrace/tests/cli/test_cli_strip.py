"""`tailrace strip` copies a model without its checks, and touches nothing else."""

from pathlib import Path

import pytest

from tailrace_formats import read_graph_def, read_saved_model

GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "no" op: "Const" attr { key: "dtype" value { type: DT_BOOL } }
       attr { key: "value" value { tensor { dtype: DT_BOOL bool_val: false } } } }
node { name: "check" op: "Assert" input: ["no", "x:0", "x"]
       attr { key: "T" value { list { type: [DT_FLOAT, DT_FLOAT] } } } }
node { name: "shown" op: "Print" input: ["x", "no", "^check"]
       attr { key: "T" value { type: DT_FLOAT } }
       attr { key: "U" value { list { type: DT_BOOL } } } }
node { name: "y" op: "CheckNumerics" input: "shown"
       attr { key: "T" value { type: DT_FLOAT } } attr { key: "message" value { s: "y" } } }
"""
REMOVED = "without 1 Assert, 1 CheckNumerics, 1 Print.\n"


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("target", ["out.pb", "new/out.PBTXT"])
def test_a_frozen_graph(tailrace, target):
    Path("in.pbtxt").write_text(GRAPH)
    assert tailrace("strip in.pbtxt", target) == (0, f"Wrote {target} {REMOVED}", "")
    assert [(n.op, n.input, list(n.attr)) for n in read_graph_def(target).node[2:]] == [
        ("NoOp", ["^no", "^x"], []),
        ("Identity", ["x", "^no", "^check"], ["T"]),
        ("Identity", ["shown"], ["T"]),
    ]
    assert Path(target).read_bytes().startswith(b"node") == target.endswith("TXT")
    assert "InvalidArgument" in tailrace("run in.pbtxt -i x=2 --fetch y").failure()
    assert tailrace("run -i x=2 --fetch y", target).json() == {"y": 2}


def test_every_meta_graph_is_stripped(tailrace):
    Path("in").mkdir()
    Path("in/saved_model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {GRAPH} }} }}" * 2)
    assert tailrace("strip in out").out == f"Wrote out {REMOVED.replace('1', '2')}"
    graphs = [meta_graph.graph_def for meta_graph in read_saved_model("out").meta_graphs]
    assert [graph.node[2].op for graph in graphs] == ["NoOp", "NoOp"]


@pytest.mark.parametrize("model", ["tf1", "tf2"])
def test_a_saved_model_keeps_its_files(tailrace, model):
    Path(model, "fingerprint.pb").write_bytes(b"")
    Path(model, "assets.extra").mkdir()
    Path(model, "assets.extra/warmup").write_text("kept")
    Path("out").mkdir()
    before = everything()
    assert tailrace(f"strip {model}/saved_model.pb out").code == 0
    after = everything()
    assert before.items() <= after.items() and Path("out/fingerprint.pb") not in after
    for path in Path(model).glob("*/*"):
        assert after["out" / path.relative_to(model)] == before[path]
    assert tailrace("strip out again").out == "Wrote again. No op was removed.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tf2 tf2/", "outside IN"),
        ("tf2 link", "outside IN"),
        ("tf2 tf2/inner", "within tf2"),
        ("frozen.pb ./frozen.pb", "outside IN"),
        ("tf2 tf1", "in use"),
        ("tf2 frozen.pb", "in use"),
        ("frozen.pb picture.png", "in use"),
        ("checkpoint out", "a SavedModel or a frozen graph"),
        ("absent out", "does not exist"),
    ],
)
def test_refusals_change_nothing(tailrace, arguments, cause):
    Path("link").symlink_to("tf2")
    before = everything()
    assert cause in tailrace(f"strip {arguments}").failure()
    assert everything() == before
