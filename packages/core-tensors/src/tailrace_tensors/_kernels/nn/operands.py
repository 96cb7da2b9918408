"""Demands on the shapes of operands, which build their messages only when they fail."""

from __future__ import annotations

from collections.abc import Sequence

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._kernels.array.operands import allocatable
from tailrace_tensors._runtime import Array


def require_shape(shape: Sequence[int | None], **operands: Array) -> None:
    """Demand that each operand has this shape, in which None is any size."""
    for name, operand in operands.items():
        found = operand.shape
        if found != shape and (
            len(found) != len(shape) or any(n not in (None, m) for n, m in zip(shape, found))
        ):
            wanted = ", ".join("?" if n is None else str(n) for n in shape)
            raise InvalidArgumentError(f"{name} must have shape [{wanted}], not {list(found)}.")


def require_rank(rank: int, **operands: Array) -> None:
    """Demand that each operand has this many axes."""
    require_shape((None,) * rank, **operands)


def sizes(name: str, value: Array, length: int) -> tuple[int, ...]:
    """The shape that a static input holds."""
    require_shape((length,), **{name: value})
    return allocatable(value.tolist())
