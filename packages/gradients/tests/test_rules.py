"""Every op's rule gives TensorFlow's gradient, eagerly and traced, and is the true derivative.

TAILRACE_TEST_FAMILIES picks families. Kernels that only XLA has are compiled for every shape, so
an op that needs one gets a single case, unless TAILRACE_TEST_SWEEP is set.
"""

import os

import numpy as np
import pytest

import tailrace as tf
from op_cases import TOLERANCES
from rule_cases import ANSWERS, FAMILIES, Call, load, recorded, summary
from tailrace_formats import schemas
from tailrace_gradients._registry import rules
from tailrace_tensors import _dispatch
from tailrace_tensors._runtime.registry import built_in

KERNELS, SWEEPS = built_in(), os.environ.get("TAILRACE_TEST_SWEEP")
ON_XLA = {op for op, kernel in KERNELS.items() if kernel.runs == "xla"}
COMPILED = ON_XLA | {op.partition("Grad")[0] for op in ON_XLA} | {"Igammac"}
REGISTRY = {kind: set(ops.split()) for kind, ops in recorded("registry").items()}
CUDNN = {"CudnnRNN", "CudnnRNNV2", "CudnnRNNV3"}  # They run, but have no gradient.
# Ops that TensorFlow cannot be asked about, each with the reason.
NO_CASE = {"AccumulateNV2": "TensorFlow has no kernel, and rewrites it in graphs."}
NO_CASE |= dict.fromkeys(
    ["DebugGradientIdentity", "DebugGradientRefIdentity", "RefIdentity"]
    + [f"TensorArray{op}V3" for op in ("Read", "Write", "Gather", "Scatter", "Concat", "Split")],
    "TensorFlow differentiates it only in a graph.",
)
NO_CASE |= dict.fromkeys(
    ["PreventGradient", "SparseDenseCwiseAdd", "SparseSparseMaximum", "SparseSparseMinimum"],
    "Its rule only raises an error.",
)
NO_CASE |= dict.fromkeys(
    ["BatchNormWithGlobalNormalization", "TopK"], "TensorFlow refuses it as obsolete."
)
NO_CASE |= dict.fromkeys(["CTCLossV2", *CUDNN], "TensorFlow has a kernel only for GPUs.")
NO_CASE["QuantizeAndDequantizeV4Grad"] = "TensorFlow's rule takes too few arguments."
# Ops at which TensorFlow fails the numerical check itself, with the order that it reaches.
NOT_THE_DERIVATIVE = {}
NOT_THE_DERIVATIVE |= {"BlockLSTMV2": 0, "FusedBatchNormGrad": 1, "FusedBatchNormGradV3": 1}
NOT_THE_DERIVATIVE |= {f"FakeQuantWithMinMax{v}": 1 for v in ("Args", "Vars", "VarsPerChannel")}
NOT_THE_DERIVATIVE["EagerPyFunc"] = 1  # TensorFlow's second order disagrees with differences.


def chosen():
    seen = set()
    for family in FAMILIES:
        answers = recorded(family)
        for label in sorted(answers, key=lambda label: -answers[label].get("smooth", 0)):
            compiled = COMPILED.intersection(answers[label]["ops"])
            is_first = compiled - seen and "gradients" in answers[label]
            if label in load(family) and (SWEEPS or is_first or not compiled):
                seen |= compiled
                yield pytest.param(load(family)[label], answers[label], id=f"{family}-{label}")


CASES = list(chosen())


def where(condition):
    return pytest.mark.parametrize(("case", "answer"), [c for c in CASES if condition(c.values[1])])


@pytest.fixture(scope="module", autouse=True)
def on_numpy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAILRACE_COMPILE", "never")
        _dispatch.reset()
        yield
    _dispatch.reset()


def assert_same_gradients(found, answer, tolerance):
    got, want = [summary(tf, g) for g in found], answer["gradients"]
    assert [g and g[:2] for g in got] == [g and g[:2] for g in want]
    for index, (ours, theirs) in enumerate(zip(got, want)):
        if ours:
            error = max(tolerance or 0, TOLERANCES.get(ours[0].split()[-1], 2e-5))
            np.testing.assert_allclose(ours[2], theirs[2], error, error, err_msg=f"input {index}")


@where(lambda answer: "gradients" in answer)
def test_gradients_are_tensorflows(case, answer):
    call = Call(tf, case)
    assert_same_gradients(call.gradients(call.inputs, call.seeds), answer, case.tolerance)


@where(lambda answer: any(answer.get("gradients", ())))
def test_traced_with_unknown_sizes(case, answer):
    assert_same_gradients(Call(tf, case).traced_gradients(), answer, case.tolerance)


@where(lambda answer: answer.get("smooth"))
def test_numerically(case, answer):
    call = Call(tf, case, answer["precision"])
    moving = [i for i, g in enumerate(answer["gradients"]) if g]
    for order in range(1, answer["smooth"] + 1):
        assert call.numerical_error(order, moving) < 1, f"order {order}"


@where(lambda answer: "gradients" not in answer)
def test_a_missing_rule_is_named(case, answer):
    call = Call(tf, case)
    with pytest.raises(LookupError, match="|".join(answer["ops"])):
        call.gradients(call.inputs, call.seeds)


def may_be_differentiable(schema, arguments):
    def types(argument):
        allowed = argument.type_attr and schema.attrs[argument.type_attr].allowed
        return [argument.dtype] if argument.dtype else allowed or [tf.float32]

    return any(
        dtype.is_floating or dtype.is_complex or dtype in (tf.resource, tf.variant)
        for argument in arguments
        for dtype in types(argument)
    )


DIFFERENTIABLE = {
    op
    for op in KERNELS
    if not op.startswith("Tailrace")  # Those of tf.distribute, if another test has imported it.
    and (schema := schemas.find(op))
    and may_be_differentiable(schema, schema.inputs)
    and may_be_differentiable(schema, schema.outputs)
}
WITH_FORMULAS = DIFFERENTIABLE & REGISTRY["registered"] - REGISTRY["not differentiable"]


def best(fact):
    """For each op that has a case, the highest value that a case has for this fact."""
    found = {}
    for family in {path.stem for path in ANSWERS.glob("*.json")} - {"registry", "scenarios"}:
        for answer in recorded(family).values():
            for op in answer["ops"]:
                found[op] = max(found.get(op, -1), answer.get(fact, -1))
    return found


def assert_none(ops, complaint):
    if ops:
        pytest.fail(f"{complaint}: {' '.join(sorted(ops))}")


def test_ops_have_rules_exactly_where_tensorflow_has():
    ours, theirs = DIFFERENTIABLE & rules().keys(), DIFFERENTIABLE & REGISTRY["registered"]
    assert_none(theirs - ours - CUDNN, "No rule")
    assert_none(ours - theirs, "A rule that TensorFlow lacks")


def test_every_rule_has_a_case():
    assert_none(WITH_FORMULAS - best("smooth").keys() - NO_CASE.keys(), "No case")


def test_every_rule_is_checked_numerically_to_tensorflows_order():
    smooth, orders = best("smooth"), best("orders")
    short = {op for op in WITH_FORMULAS & smooth.keys() if smooth[op] < orders[op]}
    assert_none({op for op in short if NOT_THE_DERIVATIVE.get(op) != smooth[op]}, "No smooth case")
