"""Every case gives TensorFlow's recorded answer, on NumPy and compiled."""

import functools
import json

import pytest

import tailrace as tf
from op_cases import ANSWERS, FAMILIES, assert_same_outcome, load_cases, outcome
from tailrace_tensors._runtime import native

# The API's functions only call ops, which have cases of their own, so one tier is enough for them.
CASES = [
    pytest.param(family, case, mode, id=f"{family}-{case.id}-{mode}")
    for family in FAMILIES
    for case in load_cases(family)
    for mode in (["never"] if family.startswith("api_") else ["never", "always"])
]


@functools.cache
def recorded(family):
    return json.loads((ANSWERS / f"{family}.json").read_text())


@pytest.mark.parametrize(("family", "case", "mode"), CASES)
def test_matches_tensorflow(family, case, mode, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", mode)
    assert_same_outcome(outcome(tf, case), recorded(family)[case.id], case.tolerance)


PRODUCTS = [
    pytest.param(family, case, id=f"{family}-{case.id}")
    for family in ("convolution", "linalg")
    for case in load_cases(family)
    if any(word in case.id for word in ("Conv", "MatMul", "Einsum"))
]


@pytest.mark.parametrize("least", [1, 2**62], ids=["kernels", "plain"])
@pytest.mark.parametrize(("family", "case"), PRODUCTS)
def test_with_and_without_the_cpus_kernels(family, case, least, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")
    monkeypatch.setattr(native, "LEAST_LAYER_ON_NUMPY", least)
    assert_same_outcome(outcome(tf, case), recorded(family)[case.id], case.tolerance)
