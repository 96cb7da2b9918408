"""`tf.autodiff`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_gradients import ForwardAccumulator, GradientTape

__all__ = ["ForwardAccumulator", "GradientTape"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
