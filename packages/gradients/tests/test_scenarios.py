"""Tapes, Jacobians, custom gradients and forward mode behave as TensorFlow was recorded to."""

import pytest

import tailrace as tf
from rule_cases import recorded
from tailrace_tensors.extend import context
from tape_scenarios import SCENARIOS, outcome


@pytest.mark.parametrize("name", SCENARIOS)
def test_matches_tensorflow(name):
    got, want = outcome(tf, name), recorded("scenarios")[name]
    assert [leaf[:-1] for leaf in got] == [leaf[:-1] for leaf in want]
    for ours, theirs in zip(got, want):
        assert ours[-1] == pytest.approx(theirs[-1], rel=1e-4, abs=1e-5)
    assert not context.is_observed
