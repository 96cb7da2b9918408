"""`tf.debugging`: assertions. What is known to be false raises at once, even in a graph.

The rest become `Assert` ops, which are returned there, for a TF1 graph to depend on.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core import inspection
from tailrace_tensors._core.inspection import is_tensor
from tailrace_tensors._core.shapes import computed, joined, larger, size_of
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.config._settings import (
    disable_traceback_filtering,
    enable_traceback_filtering,
    get_log_device_placement,
    is_traceback_filtering_enabled,
    set_log_device_placement,
)

__all__ = [
    "Assert",
    "assert_all_finite",
    "assert_equal",
    "assert_greater",
    "assert_greater_equal",
    "assert_integer",
    "assert_less",
    "assert_less_equal",
    "assert_near",
    "assert_negative",
    "assert_non_negative",
    "assert_non_positive",
    "assert_none_equal",
    "assert_positive",
    "assert_proper_iterable",
    "assert_rank",
    "assert_rank_at_least",
    "assert_rank_in",
    "assert_same_float_dtype",
    "assert_scalar",
    "assert_shapes",
    "assert_type",
    "check_numerics",
    "disable_traceback_filtering",
    "enable_traceback_filtering",
    "get_log_device_placement",
    "is_numeric_tensor",
    "is_traceback_filtering_enabled",
    "set_log_device_placement",
]

_COMPARISONS = {
    "==": "Equal",
    "!=": "NotEqual",
    "<": "Less",
    "<=": "LessEqual",
    ">": "Greater",
    ">=": "GreaterEqual",
}


def _said(message: str | None, fault: str) -> str:
    return f"{message.rstrip('. ')}. {fault}" if message else fault


def _all(condition: Any) -> Tensor:
    condition = convert_to_tensor(condition)
    return condition if condition.ndim == 0 else ops.All(ops.Reshape(condition, [-1]), 0)


def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    """Raise InvalidArgumentError, which shows `data`, unless the condition is true."""
    return ops.Assert(_all(condition), data, summarize=summarize)


def _require(holds: Any, claim: str, message: str | None, summarize: int | None, **of: Any) -> Any:
    shown = [item for key, tensor in of.items() for item in (f"{key} =", tensor)]
    return Assert(holds, [_said(message, f"Condition {claim} did not hold."), *shown], summarize)


def _compare(sign: str, x: Any, y: Any, message: str | None, summarize: int | None) -> Any:
    """With no `y`, the comparison is with zero."""
    given = [convert_to_tensor(value) for value in (x, y) if value is not None]
    compare, claim = getattr(ops, _COMPARISONS[sign]), f"x {sign} {'0' if y is None else 'y'}"

    def check(x: Tensor, y: Any = 0) -> Any:
        shown = {"x": x, "y": y} if is_tensor(y) else {"x": x}
        return _require(compare(x, y), claim, message, summarize, **shown)

    if context.graph is None:
        return check(*given)
    if given[0].dtype is not given[-1].dtype:
        raise TypeError(f"Cannot compare {given[0].dtype.name} with {given[1].dtype.name}.")
    return computed(check, *given) or ops.NoOp()


def _binary(word: str, sign: str) -> Callable[..., Any]:
    def assertion(
        x: Any,
        y: Any,
        message: str | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> Any:
        return _compare(sign, x, y, message, summarize)

    assertion.__name__ = assertion.__qualname__ = f"assert_{word}"
    assertion.__doc__ = f"Raise InvalidArgumentError unless x {sign} y everywhere."
    return overloadable(assertion)


def _unary(word: str, sign: str) -> Callable[..., Any]:
    def assertion(
        x: Any, message: str | None = None, summarize: int | None = None, name: str | None = None
    ) -> Any:
        return _compare(sign, x, None, message, summarize)

    assertion.__name__ = assertion.__qualname__ = f"assert_{word}"
    assertion.__doc__ = f"Raise InvalidArgumentError unless x {sign} 0 everywhere."
    return assertion


assert_equal = _binary("equal", "==")
assert_less = _binary("less", "<")
assert_less_equal = _binary("less_equal", "<=")
assert_greater = _binary("greater", ">")
assert_greater_equal = _binary("greater_equal", ">=")
assert_negative = _unary("negative", "<")
assert_non_positive = _unary("non_positive", "<=")
assert_positive = _unary("positive", ">")
assert_non_negative = _unary("non_negative", ">=")


def assert_none_equal(
    x: Any,
    y: Any,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """Raise InvalidArgumentError unless x != y everywhere."""
    return _compare("!=", x, y, message, summarize)


@overloadable
def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: str | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """Raise InvalidArgumentError unless x is near y. Each tolerance is by default 10 epsilons."""
    x = convert_to_tensor(x)
    y, one = convert_to_tensor(y, x.dtype), np.ones((), x.dtype.real_dtype.np)
    usual = 10 * float(np.nextafter(one, one + one) - one)
    rtol, atol = (usual if tolerance is None else tolerance for tolerance in (rtol, atol))
    near = abs(x - y) <= atol + rtol * abs(y)
    return _require(near, "|x - y| <= atol + rtol * |y|", message, summarize, x=x, y=y)


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """The same tensor, after checking that it has no NaN or infinity."""
    return ops.CheckNumerics(tensor, message=message)


def assert_all_finite(x: Any, message: str, name: str | None = None) -> Tensor:
    """The same as `check_numerics`."""
    return check_numerics(x, message)


def _typed(x: Any) -> Any:
    return x if is_tensor(x) else convert_to_tensor(x)


def _expect(holds: Any, message: str | None, fault: str) -> Any:
    """A check of sizes, which raises ValueError if they are Python's numbers."""
    if is_tensor(holds):
        return Assert(holds, [_said(message, fault)])
    if not holds:
        raise ValueError(_said(message, fault))
    return None


def _rank(x: Any) -> Any:
    return inspection.rank(x) if x.shape.rank is None else x.shape.rank


def _require_rank(x: Any, fits: Callable[[Any], Any], wanted: str, message: str | None) -> Any:
    x = _typed(x)
    return _expect(fits(_rank(x)), message, f"Expected rank {wanted}, but the shape is {x.shape}.")


def _equal(a: Any, b: Any) -> Any:
    return a == b if type(a) is type(b) is int else ops.Equal(a, b)


def assert_rank(x: Any, rank: Any, message: str | None = None, name: str | None = None) -> Any:
    """Raise ValueError unless `x` has so many axes."""
    return assert_rank_in(x, [rank], message)


def assert_rank_at_least(
    x: Any, rank: Any, message: str | None = None, name: str | None = None
) -> Any:
    """Raise ValueError if `x` has fewer axes."""
    rank = size_of(rank)
    return _require_rank(x, lambda actual: actual >= rank, f"at least {rank}", message)


def assert_rank_in(x: Any, ranks: Any, message: str | None = None, name: str | None = None) -> Any:
    """Raise ValueError unless the number of axes is one of these."""
    allowed = list(map(size_of, ranks))

    def fits(actual: Any) -> Any:
        return functools.reduce(operator.or_, (_equal(actual, rank) for rank in allowed), False)

    return _require_rank(x, fits, " or ".join(map(str, allowed)), message)


def assert_scalar(tensor: Any, message: str | None = None, name: str | None = None) -> None:
    """Raise ValueError if the tensor has axes."""
    assert_rank(tensor, 0, message)


def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """Raise ValueError unless each (tensor, sizes) pair fits.

    A size is a number, a name that stands for one number throughout, or None or "." for any.
    A leading `...` or "*" stands for any outer axes. A scalar counts as a vector of one.
    """
    named: dict[Any, Any] = {}
    checks = []
    for tensor, sizes in shapes.items() if isinstance(shapes, dict) else shapes:
        if sizes is None or (isinstance(sizes, TensorShape) and not sizes):
            continue
        x, wanted = _typed(tensor), list(sizes) or [1]
        stars = [size is ... or (isinstance(size, str) and size == "*") for size in wanted]
        if any(stars[1:]):
            raise ValueError(f"Only the first of the sizes {wanted} may stand for outer axes.")
        known = {key: size for key, size in named.items() if type(size) is int}
        where = f", where {known}" if known else ""
        fault = f"Expected the shape {list(sizes)}{where}, but got {x.shape}."
        wanted, rank = wanted[stars[0] :], larger(_rank(x), 1)
        fits = rank >= len(wanted) if stars[0] else _equal(rank, len(wanted))
        checks.append(_expect(fits, message, fault))
        for axis, size in enumerate(wanted, -len(wanted)):
            actual = x.shape[axis] if x.shape.rank != 0 else 1
            if actual is None:
                actual = joined([1] * len(wanted), inspection.shape(x))[axis]
            checks.append(_expect(_equal(_size(size, actual, named), actual), message, fault))
    if context.graph is None:
        return None
    with context.graph.control_dependencies(checks):
        return ops.NoOp()


def _size(wanted: Any, actual: Any, named: dict[Any, Any]) -> Any:
    """The size that one entry of `assert_shapes` asks for. A new name takes the actual one."""
    try:
        return size_of(wanted) if is_tensor(wanted) else int(wanted)
    except (TypeError, ValueError):
        return actual if wanted in (None, ".") else named.setdefault(wanted, actual)


def assert_type(
    tensor: Any, tf_type: Any, message: str | None = None, name: str | None = None
) -> None:
    """Raise TypeError unless the tensor has this dtype."""
    if (dtype := _typed(tensor).dtype) is not (wanted := dtypes.as_dtype(tf_type)):
        raise TypeError(_said(message, f"Expected {wanted.name}, but got {dtype.name}."))


def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> None:
    """Raise TypeError unless the dtype is an integer one."""
    if not (dtype := _typed(x).dtype).is_integer:
        raise TypeError(_said(message, f"Expected integers, but got {dtype.name}."))


def assert_same_float_dtype(tensors: Any = None, dtype: Any = None) -> DType:
    """The floating dtype that the tensors and `dtype` share: float32 if there are none."""
    given = [dtype, *(x.dtype for x in tensors or () if x is not None)]
    found = {dtypes.as_dtype(item) for item in given if item is not None} or {dtypes.float32}
    if len(found) > 1 or not next(iter(found)).is_floating:
        raise ValueError(f"Expected one floating dtype, but got {sorted(d.name for d in found)}.")
    return found.pop()


def assert_proper_iterable(values: Any) -> None:
    """Raise TypeError unless this is a collection, and not one tensor, array or string."""
    is_single = is_tensor(values) or isinstance(values, (str, bytes, np.ndarray))
    if is_single or not isinstance(values, Iterable):
        raise TypeError(f"Expected a collection, but got a {type(values).__name__}.")


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether this is a tensor of numbers."""
    return isinstance(tensor, Tensor) and bool(tensor.dtype.is_numeric)
