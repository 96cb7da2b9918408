"""`tf.types.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs import (
    ConcreteFunction, PolymorphicFunction as GenericFunction, PolymorphicFunction, TraceType,
)

__all__ = ["ConcreteFunction", "GenericFunction", "PolymorphicFunction", "TraceType", "distributed"]

if TYPE_CHECKING:
    from tailrace.types.experimental import distributed
else:
    __getattr__ = fallback(__name__)
