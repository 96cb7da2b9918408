"""`tf.test`. `compute_gradient` gives Jacobians from the gradient rules, and by differences.

A complex number counts as two real ones, so every Jacobian is a real matrix.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_gradients._spaces import dense
from tailrace_gradients._tape import GradientTape
from tailrace_gradients._test_cases import TestCase, main
from tailrace_tensors.config import experimental as config

__all__ = ["TestCase", "compute_gradient", "main"]


def _reals(array: Any) -> np.ndarray:
    """A flat view of an array's real numbers."""
    flat = np.asarray(array).reshape(-1)
    return flat.view(flat.real.dtype)


def _by_rules(tape: GradientTape, y: Any, xs: list[Any]) -> list[np.ndarray]:
    seed = np.zeros(tuple(y.shape), y.dtype.as_numpy_dtype)
    units = _reals(seed)
    jacobians = [np.zeros((units.size, row.size), row.dtype) for row in map(_reals, xs)]
    for row in range(units.size) or [slice(0)]:  # An empty result has its rules run too.
        units[row] = 1
        for jacobian, x, g in zip(jacobians, xs, map(dense, tape.gradient(y, xs, seed))):
            if g is None:
                continue
            if g.shape != x.shape:
                raise ValueError(f"An argument has shape {x.shape}, but its gradient {g.shape}.")
            if not units.size and np.any(g):
                raise ValueError("The result is empty, but its gradient is not zero.")
            jacobian[row] = _reals(g)
        units[row] = 0
    return jacobians


def _by_differences(
    f: Callable[..., Any], xs: list[Any], index: int, delta: float, like: np.ndarray
) -> np.ndarray:
    def moved(column: int, step: float) -> np.ndarray:
        x = np.array(xs[index])
        _reals(x)[column] += step
        return _reals(f(*xs[:index], tf.constant(x), *xs[index + 1 :]))

    jacobian = np.zeros_like(like)
    for column in range(jacobian.shape[1]):
        jacobian[:, column] = (moved(column, delta) - moved(column, -delta)) / (2 * delta)
    return jacobian


def _require_inexact(what: str, tensor: Any) -> None:
    if not (tensor.dtype.is_floating or tensor.dtype.is_complex):
        raise AssertionError(f"{what} must be float or complex, but is {tensor.dtype.name}.")


def compute_gradient(
    f: Callable[..., Any], x: Sequence[Any], delta: float | None = None
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """The Jacobians of `f(*x)` by its gradient rules, and those by central differences.

    Each argument has a matrix, with a row for each number in the result. `delta` is the step,
    1/1024 by default. TensorFloat-32, whose rounding would swamp that, is off while this runs.
    """
    if not isinstance(x, (list, tuple)):
        raise ValueError(f"x must be a list or tuple of arguments, but is a {type(x).__name__}.")
    xs = [tf.identity(tf.convert_to_tensor(value)) for value in x]  # Each is its own source.
    for index, value in enumerate(xs):
        _require_inexact(f"Argument {index}", value)
    allowed = config.tensor_float_32_execution_enabled()
    config.enable_tensor_float_32_execution(False)
    try:
        with GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            tape.watch(xs)
            y = tf.convert_to_tensor(f(*xs))
        _require_inexact("The result", y)
        exact = _by_rules(tape, y, xs)
        step = 1 / 1024 if delta is None else delta
        return tuple(exact), tuple(_by_differences(f, xs, i, step, j) for i, j in enumerate(exact))
    finally:
        config.enable_tensor_float_32_execution(allowed)
