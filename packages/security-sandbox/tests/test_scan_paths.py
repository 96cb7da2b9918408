"""A file op passes only if its path can come from nowhere but an asset, or the checkpoint."""

import pytest

from scanned_models import (
    ASSET,
    SIGNATURES,
    attach,
    attach_function,
    call,
    func,
    function,
    graph_model,
    node,
    object_model,
    refused,
    text,
)
from tailrace_formats import protos

# The asset is bound to "a". "e" is some other path.
COMMON = [
    text("a", "/stored/a.txt"),
    text("e", "/elsewhere"),
    function("first", "p q", results=["p"]),
    function("second", "p q", results=["q"]),
    function("same", "p q", results=["p", "q"]),
    function("swap", "p q", results=["q", "p"]),
]


def branch(then, otherwise):
    return node("n", "If", "e", "a", "e", then_branch=func(then), else_branch=func(otherwise))


def loop(body):
    return node("n", "While", "a", "e", cond=func("first"), body=func(body))


FLOWS = {
    "asset": ("a", [], True),
    "constant": ("e", [], False),
    "unusual spelling": ("a:output:0", [], False),
    "identity": ("n", [node("n", "Identity", "^e", "a")], True),
    "control edge": ("n", [node("n", "Identity", "^a", "e")], False),
    "list": ("n:1", [node("n", "IdentityN", "e", "a")], True),
    "other of list": ("n", [node("n", "IdentityN", "e", "a")], False),
    "joined": ("n", [node("n", "StringJoin", "a", "e")], False),
    "merged": ("n", [node("n", "Merge", "a", "e")], False),
    "result": ("n:1", [call("n", "swap", "a", "e")], True),
    "other result": ("n:0", [call("n", "swap", "a", "e")], False),
    "named result": ("n:out1:0", [node("n", "swap", "a", "e")], True),
    "other named result": ("n:out1:0", [node("n", "same", "a", "e")], False),
    "both branches": ("n", [branch("first", "first")], True),
    "one branch": ("n", [branch("first", "second")], False),
    "loop": ("n", [loop("same")], True),
    "changing loop": ("n", [loop("swap")], False),
    "batched": ("n", [node("n", "BatchFunction", "a", "a", f=func("first"))], False),
    "no source": ("n", [node("n", "Identity", "n")], False),
}


@pytest.mark.parametrize("flow", FLOWS)
def test_a_path_at_loading(tmp_path, flow):
    edge, nodes, passes = FLOWS[flow]
    reader = node("y", "InitializeTableFromTextFileV2", "e", edge)
    model = graph_model(*COMMON, *nodes, reader, fetch=None, init="y", asset="a:0")
    assert refused(tmp_path, model) == ([] if passes else [reader.op])


def test_a_signature_sees_the_stored_constant_and_not_the_asset(tmp_path):
    model = graph_model(*COMMON, node("y", "ReadFile", "a"), init="y", asset="a:0")
    assert refused(tmp_path, model) == ["ReadFile"]


def test_every_call_of_a_function_counts(tmp_path):
    def scanned(*others):
        reader = function("read", "p", node("r", "ReadFile", "p"))
        nodes = [call("c", "read", "a"), *others, node("y", "NoOp", "^c", "^d")]
        return refused(
            tmp_path, graph_model(*COMMON, reader, *nodes, fetch=None, init="y", asset="a:0")
        )

    assert scanned(call("d", "read", "a")) == []
    assert scanned(call("d", "read", "e")) == ["ReadFile"]
    assert scanned(node("d", "MapDataset", "e", f=func("read"))) == ["ReadFile"]


def test_binding_an_asset_to_a_loops_output_does_not_bless_its_arguments(tmp_path):
    body = function("body", "p", node("r", "ReadFile", "p"), results=["p"])
    nodes = [text("e", "/elsewhere"), node("n", "While", "e", cond=func("body"), body=func("body"))]
    model = graph_model(body, *nodes, fetch=None, init="n", asset="n:0")
    assert refused(tmp_path, model) == ["ReadFile"]


def test_an_asset_is_not_taken_for_a_pattern(tmp_path):
    model = graph_model(*COMMON, node("y", "MatchingFiles", "a"), fetch=None, init="y", asset="a:0")
    assert refused(tmp_path, model) == ["MatchingFiles"]


def handle(name, shared_name):
    return node(name, "VarHandleOp", shared_name=shared_name)


def assign(target, value="e"):
    return node("w", "AssignVariableOp", target, value)


SETTER = function("set", "h x", node("w", "AssignVariableOp", "h", "x"))
INNER = function(
    "inner", "x", handle("h", "path"), node("w", "AssignVariableOp", "h:resource:0", "x")
)
WRITES = {
    "none": ([node("w", "NoOp")], True),
    "the asset again": ([assign("v", "value")], True),
    "another variable": ([handle("u", "label"), assign("u")], True),
    "another, in a call": ([handle("u", "label"), call("w", "set", "u", "e"), SETTER], True),
    "direct": ([assign("v")], False),
    "alias": ([handle("u", "path"), assign("u")], False),
    "alias in a function": ([call("w", "inner", "e"), INNER], False),
    "in a call": ([call("w", "set", "v", "e"), SETTER], False),
    "in a dataset": ([node("w", "MapDataset", "e", "v", f=func("set")), SETTER], False),
    "returned handle": ([call("u", "second", "e", "v"), assign("u")], False),
    "hidden handle": ([node("u", "Reshape", "v", "e"), assign("u")], False),
    "forged handle": ([node("u", "ParseTensor", "e"), assign("u")], False),
    "scatter": ([node("w", "ResourceScatterUpdate", "v", "e", "e")], False),
    "appended": ([node("w", "AssignAddVariableOp", "v", "value")], False),
    "restored": ([node("r", "ParseTensor", "e"), assign("v", "r")], False),
}


def with_variable(*nodes, **options):
    own = [handle("v", "path"), node("init", "AssignVariableOp", "v", "a")]
    own += [node("value", "ReadVariableOp", "v"), node("y", "ReadFile", "value")]
    return graph_model(*COMMON, *own, *nodes, init="init", asset="a:0", **options)


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("by", ["signature", "restore"])
def test_a_path_in_a_variable(tmp_path, write, by):
    nodes, passes = WRITES[write]
    model = with_variable(*nodes)
    assert refused(tmp_path, model) == []
    if by == "signature":
        model.signature_def["other"].outputs["y"].name = "w"
    else:
        model.saver_def.restore_op_name = "w"
    assert refused(tmp_path, model) == ([] if passes else ["ReadFile"])


@pytest.mark.parametrize("feed", ["value:0", "value:00", "v:0"])
def test_a_signature_that_feeds_the_path(tmp_path, feed):
    assert refused(tmp_path, with_variable(feed=feed)) == ["ReadFile"]


@pytest.mark.parametrize(
    ("nodes", "found"),
    [
        ([node("u", "VariableV2"), node("w", "Assign", "u", "e")], []),
        ([node("w", "Assign", "snapshot", "e")], ["ReadFile"]),
        ([node("w", "Assign", "init", "e")], ["ReadFile"]),
        ([node("u", "VariableV2", shared_name="v"), node("w", "Assign", "u", "e")], ["ReadFile"]),
    ],
)
def test_a_path_in_a_reference_variable(tmp_path, nodes, found):
    own = [node("v", "VariableV2"), node("init", "Assign", "v", "a")]
    own += [node("snapshot", "Identity", "v"), node("y", "ReadFile", "snapshot")]
    model = graph_model(*COMMON, *own, *nodes, init="init", asset="a:0")
    model.saver_def.restore_op_name = "w"
    assert refused(tmp_path, model) == found


@pytest.mark.parametrize(
    ("prefix", "fetch", "found"),
    [("a", None, []), ("e", None, ["RestoreV2"]), ("a", "y:0", ["RestoreV2"])],
)
def test_restoring_reads_the_models_own_variables_only(tmp_path, prefix, fetch, found):
    saver = {"filename_tensor_name": "a:0", "restore_op_name": "y", "save_tensor_name": "s:0"}
    nodes = [node("y", "RestoreV2", prefix), node("s", "SaveV2", "a")]
    assert refused(tmp_path, graph_model(*COMMON, *nodes, fetch=fetch, saver=saver)) == found


@pytest.mark.parametrize(("argument", "found"), [("captured", []), ("given", ["ReadFile"])])
def test_a_captured_asset(tmp_path, argument, found):
    model = object_model(function("f", "given captured", node("r", "ReadFile", argument)))
    attach_function(model, SIGNATURES, "s", "f", ASSET)
    assert refused(tmp_path, model) == found


@pytest.mark.parametrize("kind", [{"variable": {}}, {"constant": {}}, None])
def test_other_captures_are_not_assets(tmp_path, kind):
    model = object_model(function("f", "captured", node("r", "ReadFile", "captured")))
    if kind:
        captured = attach(model, 0, "path", **kind)
    else:
        attach(model, captured := ASSET, "_path", constant=protos.SavedConstant())
    attach_function(model, SIGNATURES, "s", "f", captured)
    assert refused(tmp_path, model) == ["ReadFile"]
