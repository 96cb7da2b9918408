"""Every scenario gives TensorFlow's recorded answers, in each tier."""

import functools
import json

import pytest

import tailrace as tf
from graph_cases import DATA, FAMILIES, load_models, outcomes
from op_cases import assert_same_outcome

SCENARIOS = [(family, name) for family in FAMILIES for name in load_models(family).scenarios]


@functools.cache
def recorded(family):
    return json.loads((DATA / f"{family}.json").read_text())


@pytest.mark.parametrize(("family", "name"), SCENARIOS)
def test_matches_tensorflow(family, name, mode, saved):
    model, scenario = load_models(family).scenarios[name]
    ours = outcomes(tf, scenario(tf, str(saved / model)))
    theirs = [answer for key, answer in recorded(family).items() if key.split()[0] == name]
    assert len(ours) == len(theirs) > 0
    differences = []
    for step, (got, want) in enumerate(zip(ours, theirs)):
        try:
            assert_same_outcome(got, want)
        except AssertionError:
            differences.append(f"Step {step} gave {got}, but TensorFlow gave {want}")
    assert not differences, "\n".join(differences)
