"""The Apply* ops: each optimizer is one rule, which serves its dense and its sparse ops.

A rule takes the dense op's inputs, with values in place of variables, and returns the new values.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, schemas
from tailrace_tensors._kernels.array.indexing import check_range
from tailrace_tensors._kernels.array.operands import ranked
from tailrace_tensors._kernels.state.variables import read
from tailrace_tensors._runtime import Array, Cell, Effect, Namespace, check, kernel, require

Values = Sequence[Array]
Rule = Callable[..., Values]
_DENSE = ("Apply", "ResourceApply")
_ALL = (*_DENSE, "SparseApply", "ResourceSparseApply")


def _rule(*names: str, kinds: Sequence[str] = _ALL) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        @kernel(*(kind + name for kind in kinds for name in names), effect=Effect.WRITES)
        def run(
            xp: Namespace,
            *inputs: Any,
            op: str,
            T: DType,
            use_nesterov: bool = False,
            update_slots: bool = False,
            multiply_linear_by_lr: bool = False,
        ) -> Cell:
            option = use_nesterov or update_slots or multiply_linear_by_lr  # No op has two.
            _apply(xp, lambda *values: rule(xp, option, *values), op, T, inputs)
            return inputs[0]

        return rule

    return register


def _apply(xp: Namespace, rule: Rule, op: str, dtype: DType, inputs: Sequence[Any]) -> None:
    schema = schemas.find(op)
    assert schema is not None
    given = {argument.name: value for argument, value in zip(schema.inputs, inputs)}
    cells = [given.pop(a.name) for a in schema.inputs if a.is_ref or a.dtype == "resource"]
    slots, indices = [read(xp, cell, dtype=dtype) for cell in cells], given.pop("indices", None)
    shape = slots[0].shape
    require(all(slot.shape == shape for slot in slots), "the variables must have the same shape.")
    if indices is not None:
        require(shape, "the variable must not be a scalar.")
        check_range(ranked(indices, "indices", 1), shape[0])
        shape = indices.shape + shape[1:]
    for name, value in given.items():
        if value.shape != (wanted := shape if name in ("grad", "delta") else ()):
            raise InvalidArgumentError(f"{name} must have shape {wanted}, not {value.shape}.")
    values = list(given.values())
    if indices is not None and xp is not np:
        rows = xp.sort(indices)
        check(rows[1:] != rows[:-1], "an index repeats.")  # Failing sends the work to NumPy.
        for cell, part in zip(cells, rule(*(slot[indices] for slot in slots), *values)):
            cell.write_rows(xp, functools.partial(_with_rows, part.astype(dtype.np)), indices)
        return
    new = rule(*slots, *values) if indices is None else _on_rows(rule, slots, indices, values)
    for cell, value in zip(cells, new, strict=True):
        cell.write(value.astype(dtype.np, copy=False))


def _with_rows(part: Array, x: Array, rows: Array) -> Array:
    return x.at[rows].set(part)


def _on_rows(rule: Rule, slots: Values, indices: Array, values: Values) -> Values:
    """Apply a rule to some rows. A row that is named again is updated again, in order."""
    order = np.argsort(indices, stable=True)
    rows = indices[order]
    slots = [slot.copy() for slot in slots]
    turns = np.arange(len(rows)) - rows.searchsorted(rows)
    for now in np.split(order[np.argsort(turns)], np.bincount(turns).cumsum()[:-1]):
        parts = [slot[indices[now]] for slot in slots] + [x[now] if x.ndim else x for x in values]
        for slot, part in zip(slots, rule(*parts)):
            slot[indices[now]] = part
    return slots


def _blend(average: Array, value: Array, keep: Array) -> Array:
    return average + (value - average) * (1 - keep)


def _shrink(xp: Namespace, x: Array, by: Array) -> Array:
    return xp.sign(x) * xp.maximum(abs(x) - xp.maximum(by, 0), 0)


@_rule("GradientDescent", kinds=_DENSE)
def _descent(xp: Namespace, _: bool, var: Array, lr: Array, grad: Array) -> Values:
    return [var - lr * grad]


@_rule("ProximalGradientDescent")
def _proximal(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, lr, l1, l2, grad = inputs
    return [_shrink(xp, var - lr * grad, lr * l1) / (1 + lr * l2)]


@_rule("Momentum")
def _momentum(xp: Namespace, nesterov: bool, *inputs: Array) -> Values:
    var, velocity, lr, grad, momentum = inputs
    velocity = velocity * momentum + grad
    return var - lr * (velocity * momentum + grad if nesterov else velocity), velocity


@_rule("KerasMomentum", kinds=("ResourceApply", "ResourceSparseApply"))
def _keras_momentum(xp: Namespace, nesterov: bool, *inputs: Array) -> Values:
    var, velocity, lr, grad, momentum = inputs
    return _momentum(xp, nesterov, var, velocity, -1, -lr * grad, momentum)


@_rule("Adagrad", "AdagradV2")
def _adagrad(xp: Namespace, update_slots: bool, *inputs: Array) -> Values:
    var, squares, lr, *epsilon, grad = inputs
    squares = squares + grad * grad if update_slots else squares
    return var - lr * grad / sum(epsilon, xp.sqrt(squares)), squares


@_rule("ProximalAdagrad")
def _proximal_adagrad(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, squares, lr, l1, l2, grad = inputs
    check((lr > 0) & (l1 >= 0) & (l2 >= 0), "lr must be positive, and l1 and l2 not negative.")
    squares = squares + grad * grad
    return *_proximal(xp, False, var, lr / xp.sqrt(squares), l1, l2, grad), squares


@_rule("AdagradDA")
def _dual_averaging(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, total, squares, grad, lr, l1, l2, step = inputs
    total, squares, step = total + grad, squares + grad * grad, step.astype(var.dtype)
    var = -lr * _shrink(xp, total, l1 * step) / (l2 * step * lr + xp.sqrt(squares))
    return var, total, squares


@_rule("Adadelta")
def _adadelta(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, squares, moves, lr, rho, epsilon, grad = inputs
    squares = _blend(squares, grad * grad, rho)
    move = xp.sqrt(moves + epsilon) / xp.sqrt(squares + epsilon) * grad
    return var - lr * move, squares, _blend(moves, move * move, rho)


@_rule("Ftrl", "FtrlV2")
def _ftrl(xp: Namespace, times_lr: bool, *inputs: Array) -> Values:
    var, squares, linear, grad, lr, l1, l2, *shrinkage, power = inputs
    times, over = (lr, 1) if times_lr else (1, lr)
    before, squares = squares**-power, squares + grad * grad
    after = squares**-power
    linear = linear + (grad + 2 * sum(shrinkage) * var) * times - (after - before) / over * var
    var = -_shrink(xp, linear, l1 * times) / (after / over + 2 * l2 * times)
    return xp.where(abs(linear) > l1 * times, var, 0), squares, linear


@_rule("RMSProp", "CenteredRMSProp")
def _rms_prop(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, *centre, squares, velocity, lr, rho, momentum, epsilon, grad = inputs
    centre, squares = [_blend(c, grad, rho) for c in centre], _blend(squares, grad * grad, rho)
    spread = squares - centre[0] * centre[0] if centre else squares
    velocity = velocity * momentum + lr * grad / xp.sqrt(spread + epsilon)
    return var - velocity, *centre, squares, velocity


@_rule("Adam", kinds=_DENSE)
@_rule("AdamWithAmsgrad", kinds=("ResourceApply",))
def _adam(xp: Namespace, nesterov: bool, *inputs: Array) -> Values:
    var, m, v, *peak, power1, power2, lr, beta1, beta2, epsilon, grad = inputs
    m, v = _blend(m, grad, beta1), _blend(v, grad * grad, beta2)
    peak = [xp.maximum(p, v) for p in peak]
    step = (_blend(m, grad, beta1) if nesterov else m) * (lr * xp.sqrt(1 - power2) / (1 - power1))
    return var - step / (xp.sqrt(peak[0] if peak else v) + epsilon), m, v, *peak


@_rule("AdaMax", kinds=_DENSE)
def _adamax(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, m, v, power1, lr, beta1, beta2, epsilon, grad = inputs
    m, v = _blend(m, grad, beta1), xp.maximum(beta2 * v, abs(grad))
    return var - lr / (1 - power1) * m / (v + epsilon), m, v


@_rule("AddSign", kinds=_DENSE)
def _add_sign(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, m, lr, alpha, decay, beta, grad = inputs
    m = _blend(m, grad, beta)
    return var - lr * (alpha + decay * xp.sign(grad) * xp.sign(m)) * grad, m


@_rule("PowerSign", kinds=_DENSE)
def _power_sign(xp: Namespace, _: bool, *inputs: Array) -> Values:
    var, m, lr, log_base, decay, beta, grad = inputs
    m = _blend(m, grad, beta)
    return var - lr * xp.exp(log_base * decay * xp.sign(grad) * xp.sign(m)) * grad, m
