"""Every case gives TensorFlow's recorded answer, on NumPy and compiled."""

import functools
import json

import pytest

import tailrace as tf
from op_cases import ANSWERS, FAMILIES, assert_same_outcome, load_cases, outcome

CASES = [pytest.param(f, case, id=f"{f}-{case.id}") for f in FAMILIES for case in load_cases(f)]


@functools.cache
def recorded(family):
    return json.loads((ANSWERS / f"{family}.json").read_text())


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize(("family", "case"), CASES)
def test_matches_tensorflow(family, case, mode, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", mode)
    assert_same_outcome(outcome(tf, case), recorded(family)[case.id], case.tolerance)
