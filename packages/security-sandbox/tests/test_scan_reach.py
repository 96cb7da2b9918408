"""What loading and the signatures can reach, in both views of a model."""

import pytest

from scanned_models import (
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
    save,
    template,
    text,
    writer,
)
from tailrace_formats import protos
from tailrace_graphs._loading.objects import _Resource
from tailrace_sandbox._scanner import entries, scan
from tailrace_sandbox._scanner.models import MAX_FINDINGS, MAX_NAME

PURE = function("pure", "")
LATE = function("late", "", node("c", "PartitionedCall", f=protos.AttrValue(placeholder="g")))
ROUTES = {
    "call": [call("y", "writer")],
    "op name": [node("y", "writer")],
    "control edge": [call("c", "writer"), node("y", "NoOp", "^c")],
    "else": [node("y", "StatelessIf", then_branch=func("pure"), else_branch=func("writer"))],
    "case": [node("y", "Case", branches=[func("pure"), func("writer")])],
    "wide case": [node("y", "Case", branches=[func("pure")] * 99 + [func("writer")])],
    "condition": [node("y", "While", cond=func("writer"), body=func("pure"))],
    "dataset": [node("y", "MapDataset", f=func("writer"))],
    "nested": [
        node("y", "PartitionedCall", f=func("late", g=func("pure", h=func("writer")))),
        LATE,
    ],
    "placeholder": [node("y", "late", g=func("writer")), LATE],
    "default": [node("y", "t"), template(function("t", "", *LATE.node_def), "g", func("writer"))],
    "unused node": [call("y", "f"), function("f", "", call("unused", "writer"))],
    "recursion": [call("y", "f"), function("f", "", call("a", "f"), call("b", "writer"))],
    "cycle": [node("y", "Identity", "x"), call("x", "writer", "y")],
    "version": [
        call("y", "f"),
        function("f", "", api_implements="lstm"),
        function("g", "", call("c", "writer"), api_implements="lstm"),
    ],
}


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_to_a_function_is_followed(tmp_path, route):
    parts = [*ROUTES[route], PURE, writer(), node("z", "NoOp")]
    assert refused(tmp_path, graph_model(*parts)) == ["WriteFile"]
    report = scan(save(tmp_path, graph_model(*parts, fetch="z")))
    assert report.ok and [w.op for w in report.warnings] == ["WriteFile"]


def test_a_finding_has_its_call_path(tmp_path):
    model = graph_model(call("y", "outer"), function("outer", "", call("c", "writer")), writer())
    [finding] = scan(save(tmp_path, model)).findings
    assert (finding.op, finding.node, finding.risk) == ("WriteFile", "write", "writes files")
    assert finding.call_path == ("signature main", "outer", "writer")


def test_an_allowed_op_is_still_looked_into(tmp_path):
    model = graph_model(node("y", "Custom", body=func("writer")), writer())
    assert refused(tmp_path, model, allow_ops=["Custom"]) == ["WriteFile"]
    assert refused(tmp_path, model, allow_ops=["Custom", "WriteFile"]) == []


def _variable(model, key, initializer):
    data = protos.VariableDef(variable_name="v:0", initializer_name=initializer).SerializeToString()
    model.collection_def[key].bytes_list.value.append(data)


def _init_signature(model):
    model.signature_def["__saved_model_init_op"].outputs["__saved_model_init_op"].name = "bad"


def _listed(key):
    return lambda model: model.collection_def[key].node_list.value.append("bad")


@pytest.mark.parametrize(
    "arrange",
    [
        *map(_listed, ["saved_model_main_op", "legacy_init_op", "table_initializer"]),
        _init_signature,
        lambda model: setattr(model.saver_def, "restore_op_name", "bad"),
        lambda model: _variable(model, "local_variables", "bad"),
        lambda m: (_variable(m, "local_variables", "y"), _variable(m, "variables", "bad")),
    ],
)
def test_what_loading_runs_in_a_session(tmp_path, arrange):
    model = graph_model(node("y", "NoOp"), node("bad", "WriteFile"))
    assert refused(tmp_path, model) == []
    arrange(model)
    assert [f.call_path for f in scan(save(tmp_path, model)).findings] == [("loading",)]


@pytest.mark.parametrize(
    ("edge", "found"),
    [("p", []), ("p:0", []), ("p:1", ["PyFunc"]), ("^p", ["PyFunc"]), ("p:output:0", ["PyFunc"])],
)
def test_only_the_very_tensor_that_is_fed_is_cut_off(tmp_path, edge, found):
    model = graph_model(node("p", "PyFunc"), node("y", "Identity", edge), feed="p:0")
    assert refused(tmp_path, model) == found


@pytest.mark.parametrize("edge", ["^p:0", "p:0_0", "p:+0"])
def test_a_feed_that_is_oddly_spelled_cuts_nothing_off(tmp_path, edge):
    model = graph_model(node("p", "PyFunc"), node("y", "Identity", edge), feed=edge)
    assert refused(tmp_path, model) == ["PyFunc"]


@pytest.mark.parametrize("others", [1, 40])
def test_one_signatures_feed_hides_nothing_from_another(tmp_path, others):
    spares = [text(f"c{i}", "") for i in range(others)]
    model = graph_model(node("p", "PyFunc"), node("y", "Identity", "p"), *spares, feed="p:0")
    for spare in spares:
        model.signature_def[f"z{spare.name}"].inputs["x"].name = f"{spare.name}:0"
    model.signature_def["zc0"].outputs["y"].coo_sparse.values_tensor_name = "y:0"
    assert refused(tmp_path, model) == ["PyFunc"]


@pytest.mark.parametrize(
    "parts",
    [
        [node("y", "WriteFile"), node("y", "NoOp")],
        [node("y", "NoOp"), node("y:0", "WriteFile")],
        [call("y", "pure"), writer("pure"), PURE],
        [node("y", "WriteFile"), function("WriteFile", "")],
        [call("y", "WriteFile")],
        [call("y", "f[{}]"), function("f[{}]", "")],
        [call("y", "f"), function("f", "", node("n", "WriteFile"), node("n", "NoOp"))],
        [call("y", "f", "y"), function("f", "n", node("n", "NoOp"))],
        [call("y", "f", "y", "y"), function("f", "n n")],
    ],
)
def test_names_that_can_be_read_two_ways_are_refused(tmp_path, parts):
    [finding] = scan(save(tmp_path, graph_model(*parts)), allow_ops=["Graph", "WriteFile"]).findings
    assert "malformed" in finding.risk


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("_create_resource", "loading"),
        ("_initialize", "loading"),
        ("_destroy_resource", "loading"),
        ("_track_trackable", "loading"),
        ("__call__", None),
        ("_helper", None),
    ],
)
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_what_loading_calls_among_the_objects(tmp_path, name, entry, is_wrapped):
    model = object_model(writer())
    parent = attach(model, 0, "table", resource={})
    if is_wrapped:
        parent, name = attach(model, parent, name, user_object={}), "__call__"
    attach_function(model, parent, name, "writer")
    report = scan(save(tmp_path, model))
    assert [f.call_path[0] for f in report.findings] == [entry] * bool(entry)
    assert [w.call_path[0] for w in report.warnings] == ["unreached"] * (not entry)


def test_every_method_that_a_child_could_replace_counts_as_loading():
    methods = [n for n in dir(_Resource) if callable(getattr(_Resource, n)) and n[:2] != "__"]
    assert methods and [name for name in methods if not entries.HOOK.match(name)] == []


@pytest.mark.parametrize("field", ["save_function", "restore_function"])
def test_the_functions_of_a_saveable_count_as_loading(tmp_path, field):
    model = object_model(writer())
    number = attach_function(model, 0, "anything", "writer")
    setattr(model.object_graph_def.nodes[0].saveable_objects["table"], field, number)
    assert refused(tmp_path, model) == ["WriteFile"]


def test_a_signature_that_only_the_objects_have(tmp_path):
    model = object_model(writer())
    attach(model, SIGNATURES, "s", bare_concrete_function={"concrete_function_name": "writer"})
    [finding] = scan(save(tmp_path, model)).findings
    assert finding.call_path == ("signature s", "writer")


def test_a_signature_must_be_a_function(tmp_path):
    model = object_model(writer())
    attach_function(model, attach(model, SIGNATURES, "s", user_object={}), "_call", "writer")
    assert refused(tmp_path, model) == ["Graph"]


def test_without_tags_every_meta_graph_is_scanned(tmp_path):
    training = graph_model(node("y", "WriteFile"))
    training.meta_info_def.tags[:] = ["train"]
    save(tmp_path, graph_model(node("y", "NoOp")), training)
    assert [scan(tmp_path, tags).ok for tags in (None, "serve", ["train"])] == [False, True, False]


def test_deep_and_doubling_calls_are_visited_once(tmp_path):
    def level(i):
        calls = call("a", f"f{i + 1}", "x"), call("b", f"f{i + 1}", "a:output:0")
        return function(f"f{i}", "x", *calls, results=["b:output:0"])

    last = function("f3000", "x", node("read", "ReadFile", "x"), results=["x"])
    parts = [text("a", ""), call("y", "f0", "a"), *map(level, range(3000)), last]
    assert refused(tmp_path, graph_model(*parts, fetch=None, init="y", asset="a:0")) == []
    [finding] = scan(save(tmp_path, graph_model(*parts))).findings
    assert finding.call_path[:3] == ("signature main", "...", "f2987")
    assert finding.call_path[-1] == "f3000"


def test_findings_and_their_names_are_capped(tmp_path):
    names = [f"{i}{'n' * 1000}" for i in range(MAX_FINDINGS + 1)]
    model = graph_model(*(node(name, "Abort") for name in names), node("y", "NoOp", *names))
    *first, last = scan(save(tmp_path, model)).findings
    assert len(first) == MAX_FINDINGS - 1 and {len(f.node) for f in first} == {MAX_NAME}
    assert "There are more" in last.risk and "There are more" not in first[-1].risk
