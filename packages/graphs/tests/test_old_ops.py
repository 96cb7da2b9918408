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


@pytest.mark.parametrize("version", ["", "V2"])
def test_tensor_arrays_with_string_handles(version, mode):
    kind = {"dtype": tf.float32}
    session = session_of(
        [
            placeholder(),
            const("two", np.array(2, "i4")),
            const("order", np.array([1, 0], "i4")),
            const("first", np.array(0, "i4")),
            const("flow", np.array(0, "f4")),
            node("array", f"TensorArray{version}", "two", **kind),
            node("fill", f"TensorArrayScatter{version}", "array", "order", "x", "flow", **FLOAT),
            node("size", f"TensorArraySize{version}", "array", "fill"),
            node("item", f"TensorArrayRead{version}", "array", "first", "fill", **kind),
        ]
    )
    assert session.run(["size:0", "item:0"], {"x:0": [5, 7]}) == [2, 7]


def test_stacks_with_string_handles(mode):
    session = session_of(
        [
            placeholder(),
            node("stack", "Stack", elem_type=tf.float32),
            node("push", "StackPush", "stack", "x", **FLOAT),
            node("pop", "StackPop", "stack", "^push", elem_type=tf.float32),
        ]
    )
    assert session.run("pop:0", {"x:0": 4}) == 4
