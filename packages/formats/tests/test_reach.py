import pytest

from tailrace_base import errors
from tailrace_formats import protos, reachable_ops


def nodes(*lines):
    """Nodes from lines of `name op input...`."""
    return [{"name": name, "op": op, "input": rest} for name, op, *rest in map(str.split, lines)]


def function(name, body, result="x", stateful=False, **fields):
    signature = {"name": name, "input_arg": [{"name": "x"}], "is_stateful": stateful}
    return {"signature": signature, "node_def": body, "ret": {"out": result}, **fields}


def graph(body, *functions):
    return protos.GraphDef(node=body, library={"function": functions})


@pytest.mark.parametrize(
    ("fetches", "feeds", "expected"),
    [
        (["y:0"], [], "Placeholder Split Add Assert"),
        (["y"], ["x"], "Split Add Assert"),
        (["y:0"], ["s:0", "x:0"], "Split Add Assert"),
        (["y:0"], ["s:0", "s:1", "x:0"], "Add Assert"),
        (["y:0"], ["y:0"], ""),
        (["^after"], ["x:0", "s:0"], "NoOp Split"),
        (["loop"], ["x:0"], "Merge NextIteration"),
        ([], [], ""),
    ],
)
def test_feeds_cut_the_graph(fetches, feeds, expected):
    body = nodes(
        "x Placeholder",
        "s Split x",
        "check Assert x",
        "y Add s s:1 ^check",
        "after NoOp ^x ^s",
        "loop Merge x next",
        "next NextIteration loop",
        "unused SaveV2 y",
    )
    assert reachable_ops(graph(body), iter(fetches), iter(feeds)) == set(expected.split())


def test_a_function_runs_its_results_and_its_effects():
    body = nodes(
        "y Neg x ^x",
        "dead Exp x",
        "v Log x",
        "write AssignVariableOp x v:y:0",
        "kept Sin x",
        "recursive f x",
        "dead_call pure x",
    )
    f = function("f", body, "y:y:0", stateful=True, control_ret={"k": "kept"})
    pure = function("pure", nodes("y Cos x"), "y:y:0")
    found = reachable_ops(graph(nodes("x Const", "y f x"), f, pure), ["y:0"])
    assert found == {"Const", "Neg", "Log", "AssignVariableOp", "Sin"}


def test_functions_in_attributes():
    branches = [{"name": "Tan_", "attr": {"inner": {"func": {"name": "Cos_"}}}}, {"name": "Abs"}]
    case = {"name": "y", "op": "Case", "attr": {"branches": {"list": {"func": branches}}}}
    library = [function(f"{op}_", nodes(f"y {op} x"), "y:y:0") for op in ("Tan", "Cos", "Exp")]
    assert reachable_ops(graph([case], *library), ["y"]) == {"Case", "Tan", "Cos", "Abs"}


def test_depth_needs_no_recursion():
    body = nodes("n0 f0", *(f"n{i + 1} Neg n{i}" for i in range(5000)))
    library = [function(f"f{i}", nodes(f"y f{i + 1} x"), "y:out:0") for i in range(3000)]
    assert reachable_ops(graph(body, *library), ["n5000"]) == {"Neg", "f3000"}


def test_names_that_are_not_there():
    broken = graph(nodes("y Neg ghost:1"))
    with pytest.raises(errors.NotFoundError, match="'a:0', 'b'"):
        reachable_ops(broken, ["a:0", "y", "b"])
    with pytest.raises(errors.InvalidArgumentError, match="ghost:1"):
        reachable_ops(broken, ["y"])
