"""The API works in graphs and under tapes wherever TensorFlow's does, and knows as many shapes.

To save time, a case runs in only one of its modes unless TAILRACE_TEST_FAMILIES picks it.
"""

import functools
import json
import os

import numpy as np
import pytest

import tailrace as tf
from op_cases import ANSWERS, assert_same_outcome, load_cases
from traced_cases import API_FAMILIES, TRACED_ANSWERS, UNKNOWNS, differentiated, traced

RUNS_CONSTANTS = "TensorFlow runs ops on constant strings while it infers shapes."
UNLIKE = {  # Why some modes of a case, or some of what is checked of it, are left out.
    ("make_tensor_proto-many", "values sizes ranks"): "A proto needs the plain array.",
    ("approximate", "sizes ranks"): "The case gives TensorFlow's function the plain array.",
    ("conjugate_gradient", "ranks"): "A LinearOperator needs a known rank.",
    ("eigh_tridiagonal", "tape"): "TensorFlow differentiates the bounds of its bisection.",
    ("r + R([[1], [], [2, 3], [4]])", "values"): "It is refused sooner, as it is traced.",
    ("tridiag", "tape"): "TensorFlow's dense form keeps what lies outside the band.",
    ("derived", "tape"): "TensorFlow inverts by Cholesky, whose gradient is symmetric.",
    (
        'tf.zeros(tf.shape(deep)), tf.ones(tf.shape(pairs)[:2], "int32"), tf.fill(tf.shape(r), 7)',
        "shapes",
    ): "A slice of a ragged shape forgets how many values it has.",
    ("vectorized_map", "sparseness"): "TensorFlow gathers a row that is broadcast.",
    ("safe_embedding_lookup_sparse", "sparseness"): "That of the weights varies in TensorFlow.",
    ('s.unicode_split("hé", "UTF-8")', "shapes"): RUNS_CONSTANTS,
    (
        's.unicode_split(r, "UTF-8"), s.unicode_split_with_offsets(v, "UTF-8")',
        "shapes",
    ): RUNS_CONSTANTS,
    ("parse_example-ValueRowIds", "shapes"): RUNS_CONSTANTS,
    ("parse_example-UniformRowLength-RowLimits", "shapes"): RUNS_CONSTANTS,
}
LEFT_OUT = {(label, mode) for label, modes in UNLIKE for mode in modes.split()}


@functools.cache
def recorded(folder, family):
    return json.loads((folder / f"{family}.json").read_text())


def answers_of(family, case):
    """What TensorFlow can both trace and differentiate has the same gradients in a graph."""
    answers = recorded(TRACED_ANSWERS, family)[case.id]
    answers = {mode: answer for mode, answer in answers.items() if (case.id, mode) not in LEFT_OUT}
    traces, tape = answers.get("sizes", {}), answers.get("tape")
    is_alike = tape and "differs" not in traces and traces.get("refused") == tape.get("refused")
    return answers | {"traced tape": tape} if is_alike and "shapes" in traces else answers


def rows(*modes):
    for family in API_FAMILIES:
        for number, case in enumerate(load_cases(family)):
            answers = answers_of(family, case)
            kept = list(answers)
            if kept and "TAILRACE_TEST_FAMILIES" not in os.environ:
                kept = [kept[number % len(kept)]]
            for mode in filter(modes.__contains__, kept):
                yield pytest.param(
                    family, case, mode, answers[mode], id=f"{family}-{case.id}-{mode}"
                )


@pytest.fixture(autouse=True)
def on_numpy(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")


@pytest.mark.parametrize(("family", "case", "unknown", "answer"), list(rows(*UNKNOWNS)))
def test_in_a_graph(family, case, unknown, answer):
    got, shapes, _ = traced(tf, case, unknown, answer.get("refused", ()))
    eager = recorded(ANSWERS, family)[case.id]
    if "error" in answer:
        found_late = ["InvalidArgumentError"] * (unknown != "values")
        assert isinstance(got, dict) and got["error"] in [answer["error"], eager, *found_late], got
        return
    assert not isinstance(got, dict), got
    if "differs" not in answer:
        assert_same_outcome(got, eager, case.tolerance)
    for ours, theirs, (_, actual, _) in zip(shapes, answer.get("shapes", ()), got, strict=True):
        ours, theirs = tf.TensorShape(ours), tf.TensorShape(theirs)
        assert ours.is_compatible_with(actual), (ours, actual, shapes)
        is_right = theirs.is_compatible_with(actual)  # A few of TensorFlow's rules are not.
        if is_right and (case.id, "shapes") not in LEFT_OUT:
            assert ours.is_subtype_of(theirs), (ours, theirs, shapes)


@pytest.mark.parametrize(("family", "case", "mode", "answer"), list(rows("tape", "traced tape")))
def test_under_a_tape(family, case, mode, answer):
    refused, in_graph = answer.get("refused", ()), mode == "traced tape"
    got, _ = differentiated(tf, case, refused, answer["gradients"], in_graph)
    is_either = family == "api_ragged" or (case.id, "sparseness") in LEFT_OUT
    for index, wanted in answer["gradients"].items():
        ours = got.get(index, [])
        if len(ours) != len(wanted):  # Zeros may stand for None.
            ours, wanted = ([row for row in side if row[2]] for side in (ours, wanted))
        assert len(ours) == len(wanted), (index, ours, wanted)
        for (is_sparse, *sums), (was_sparse, *theirs) in zip(ours, wanted):
            assert is_sparse == was_sparse or is_either, (index, ours, wanted)
            if np.isfinite(theirs).all():
                error = max(case.tolerance or 0, 2e-3) * (theirs[1] + 0.05)
                assert sums == pytest.approx(theirs, abs=error), (index, ours, wanted)
