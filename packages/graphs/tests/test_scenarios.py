"""Every scenario gives TensorFlow's recorded answers, in each tier."""

import pytest

import tailrace as tf
from graph_cases import FAMILIES, assert_as_recorded, load_models

SCENARIOS = [(family, name) for family in FAMILIES for name in load_models(family).scenarios]


@pytest.mark.parametrize(("family", "name"), SCENARIOS)
def test_matches_tensorflow(family, name, mode, saved):
    assert_as_recorded(tf, family, name, saved / load_models(family).scenarios[name][0])
