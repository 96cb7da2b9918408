"""Choosing elements."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.experimental.numpy._promotion import asarray, promoted


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """Each element from the first choice whose condition holds there, or else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            f"select needs as many choices as conditions, and at least one, but has "
            f"{len(choicelist)} and {len(condlist)}."
        )
    *choices, result = promoted(*choicelist, default)
    for condition, choice in reversed(list(zip(condlist, choices))):
        result = ops.SelectV2(asarray(condition, bool), choice, result)
    return result
