"""Ops that only very old graphs, or graphs rewritten for serving, hold."""

import os
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf
from graph_defs import FLOAT, const, function, node, placeholder, session_of
from tailrace_formats.schemas import FunctionRef

V1 = Path(__file__).parents[2] / "formats/tests/data/v1"


def text(name, value):
    return const(name, np.array(os.fsencode(value), object))


def test_the_first_savers_restore_the_first_variables(mode):
    session = session_of(
        [
            text("file", V1 / "whole"),
            text("key", "scalar"),
            node("v", "Variable", dtype=tf.float32, shape=()),
            node("stored", "Restore", "file", "key", dt=tf.float32),
            node("restore", "Assign", "v", "stored", **FLOAT),
        ]
    )
    session.run("restore")
    assert session.run("v:0") == 2.5


def test_a_slice_is_restored_across_shards():
    session = session_of(
        [
            text("files", V1 / "ckpt-*"),
            text("key", "rows"),
            text("part", "6 4 1,2:-"),
            node("stored", "RestoreSlice", "files", "key", "part", dt=tf.float32),
        ]
    )
    np.testing.assert_array_equal(session.run("stored:0"), np.arange(24).reshape(6, 4)[1:3])


def test_a_destroyed_variable_has_no_value(mode):
    session = session_of(
        [
            placeholder(),
            node("v", "VarHandleOp", dtype=tf.float32, shape=(), shared_name="v"),
            node("set", "AssignVariableOp", "v", "x", dtype=tf.float32),
            node("get", "ReadVariableOp", "v", dtype=tf.float32),
            node("destroy", "DestroyResourceOp", "v"),
        ]
    )
    session.run("set", {"x:0": 3})
    assert session.run("get:0") == 3
    session.run("destroy")
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run("get:0")


def test_a_stand_in_has_its_declared_shape(mode):
    session = session_of([node("fake", "FakeParam", dtype=tf.int32, shape=(2, None))])
    assert session.run("fake:0").shape == (2, 0)


def test_a_batch_function_is_a_call(mode):
    negate = function("negate", [node("minus", "Neg", "x", **FLOAT)], "minus:y:0")
    types = {"Tin": [tf.float32], "Tcaptured": [], "Tout": [tf.float32]}
    limits = {"num_batch_threads": 1, "max_batch_size": 4, "batch_timeout_micros": 0}
    batched = node("y", "BatchFunction", "x", f=FunctionRef("negate"), **types, **limits)
    session = session_of([placeholder(), batched], [negate])
    assert session.run("y:0", {"x:0": [1, 2]}).tolist() == [-1, -2]
