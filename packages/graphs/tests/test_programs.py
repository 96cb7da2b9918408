"""tf.function and AutoGraph give TensorFlow's recorded answers."""

import json

import pytest

import tailrace as tf
from graph_cases import outcomes
from op_cases import assert_same_outcome
from program_cases import ANSWERS, SCENARIOS

RECORDED = json.loads(ANSWERS.read_text())
# Tracing is the same in every tier, so only a few are worth XLA's time.
RUNS = [(name, "never") for name in SCENARIOS] + [("for_rows", "always"), ("for_ranges", "always")]


@pytest.mark.parametrize(("name", "tier"), RUNS)
def test_matches_tensorflow(name, tier, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", tier)
    theirs = [answer for key, answer in RECORDED.items() if key.split()[0] == name]
    ours = outcomes(tf, SCENARIOS[name](tf))
    differences = []
    for step, (got, want) in enumerate(zip(ours, theirs, strict=True)):
        try:
            assert_same_outcome(got, want)
        except AssertionError:
            differences.append(f"Step {step} gave {got}, but TensorFlow gave {want}")
    assert not differences, "\n".join(differences)
