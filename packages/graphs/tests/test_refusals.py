"""Graphs that cannot be run get an error that says why, and large ones that can be run are."""

import numpy as np
import pytest

import tailrace as tf
from graph_defs import FLOAT, call, const, function, node, placeholder, session_of
from op_cases import f32
from tailrace_formats import protos, schemas

X = {"x:0": f32([1, -2])}


def test_missing_ops_are_named_at_once_and_only_when_reached():
    inner = function("f", [node("z", "Zap", "x")], "z:out:0")
    nodes = [placeholder(), node("fine", "Neg", "x", **FLOAT), node("custom", "Frob", "x")]
    nodes += [call("inner", "f", "custom"), node("y", "CollectiveReduce", "inner", **FLOAT)]
    session = session_of(nodes, [inner])
    assert session.run("fine:0", X).tolist() == [-1, 2]
    with pytest.raises(tf.errors.NotFoundError, match=r"CollectiveReduce, Frob \(a custom.*Zap"):
        session.run("y:0", X)


def run_calls(depth, width):
    """Run `depth` functions, each of which calls the next `width` times. The last negates."""
    ports = ["x", *(f"c{i}:output:0" for i in range(width))]
    functions = [
        function(f"f{d}", [call(f"c{i}", f"f{d + 1}", ports[i]) for i in range(width)], ports[-1])
        for d in range(depth)
    ]
    functions.append(function(f"f{depth}", [node("n", "Neg", "x", **FLOAT)], "n:y:0"))
    return session_of([placeholder(), call("y", "f0", "x")], functions).run("y:0", X)


def test_calls_nest_up_to_the_limit(mode):
    assert run_calls(60, 1).tolist() == [-1, 2]


@pytest.mark.parametrize(("depth", "width", "limit"), [(5000, 1, "64"), (50, 2, "2,000,000")])
def test_calls_past_a_limit(depth, width, limit):
    with pytest.raises(tf.errors.ResourceExhaustedError, match=f"limit of {limit}"):
        run_calls(depth, width)


def test_recursion():
    again = function("f", [call("c", "f", "x")], "c:output:0")
    with pytest.raises(tf.errors.ResourceExhaustedError, match="calls itself"):
        session_of([placeholder(), call("y", "f", "x")], [again]).run("y:0", X)


def run_branches(depth):
    """Run `depth` conditionals within one another, each of which has its own inner one."""

    def branch(inner):
        sides = {
            "then_branch": schemas.FunctionRef(inner),
            "else_branch": schemas.FunctionRef("id"),
        }
        types = {"Tcond": tf.float32, "Tin": [tf.float32], "Tout": [tf.float32]}
        return node("y", "If", "x", "x", **sides, **types)

    functions = [function(f"f{d}", [branch(f"f{d + 1}")], "y:output:0") for d in range(depth)]
    functions += [function(name, [], "x") for name in ("id", f"f{depth}")]
    return session_of([placeholder(), branch("f0")], functions).run("y:0", {"x:0": 3})


def test_branches_nest_up_to_the_limit(mode):
    assert run_branches(30) == 3
    with pytest.raises(tf.errors.ResourceExhaustedError, match="limit of 64"):
        run_branches(65)


def run_tf1_loops(depth, shared=False):
    """Run TF1 loops within one another. If `shared`, conditions use the inner loop too."""
    nodes = [placeholder("n0", tf.bool)]
    for d in range(depth):
        flag, inner = {"T": tf.bool}, f"exit{d + 1}" if d + 1 < depth else f"n{d + 1}"
        nodes += [
            node(f"enter{d}", "Enter", f"n{d}", frame_name=f"loop{d}", **flag),
            node(f"n{d + 1}", "Merge", f"enter{d}", f"next{d}", N=2, **flag),
            node(f"cond{d}", "LoopCond", inner if shared else f"n{d + 1}"),
            node(f"switch{d}", "Switch", f"n{d + 1}", f"cond{d}", **flag),
            node(f"step{d}", "LogicalAnd", f"switch{d}:1", inner),
            node(f"next{d}", "NextIteration", f"step{d}", **flag),
            node(f"exit{d}", "Exit", f"switch{d}", **flag),
        ]
    return session_of(nodes).run("exit0:0", {"n0:0": False})


def test_tf1_loops_nest_up_to_the_limit():
    assert run_tf1_loops(40) == np.False_
    with pytest.raises(tf.errors.ResourceExhaustedError, match="limit of 64"):
        run_tf1_loops(100)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="limit of 64 times"):
        run_tf1_loops(40, shared=True)


def test_absurd_counts():
    nodes = [placeholder(), node("y", "Unpack", "x", num=2**40, **FLOAT)]
    with pytest.raises(tf.errors.ResourceExhaustedError, match="limit"):
        session_of(nodes).run("y", X)


def test_absurd_constants():
    huge = const("y", f32(1))
    huge.attr["value"].tensor.CopyFrom(
        protos.TensorProto(dtype=1, float_val=[1], tensor_shape={"dim": [{"size": 2**20}] * 2})
    )
    with pytest.raises(tf.errors.ResourceExhaustedError, match="limit"):
        session_of([huge]).run("y:0")


def test_a_cycle():
    session = session_of([node("a", "Neg", "b", **FLOAT), node("b", "Neg", "a", **FLOAT)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="cycle"):
        session.run("a:0")


def test_a_long_chain_needs_no_recursion(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "auto")
    nodes = [placeholder("n0"), const("one", f32(1))]
    nodes += [node(f"n{i + 1}", "AddV2", f"n{i}", "one", **FLOAT) for i in range(50_000)]
    assert session_of(nodes).run("n50000:0", {"n0:0": 1}) == 50_001


def test_wrong_inputs_say_what_is_expected(saved):
    signature = tf.saved_model.load(saved / "keras2_convolutional").signatures["serving_default"]
    with pytest.raises(TypeError, match=r"no input named 'x'.*image: float32 \(None, 4, 4, 2\)"):
        signature(x=np.zeros(1))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"must be float32 .* but is int32"):
        signature(image=tf.constant(1))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"must have shape \(None, 4, 4, 2\)"):
        signature(image=np.zeros((1, 4, 4, 3)))
