import pytest

import tailrace as tf
from pipeline_cases import GROUPS
from pipeline_outcomes import assert_same, attempt, recorded

ANSWERS = recorded()


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    return {name: case for group in GROUPS for name, case in group(tf, folder).items()}


@pytest.mark.parametrize("name", ANSWERS)
def test_matches_tensorflow(name, cases):
    assert_same(attempt(tf, cases[name]), ANSWERS[name])


def test_every_case_has_an_answer(cases):
    assert list(cases) == list(ANSWERS)
