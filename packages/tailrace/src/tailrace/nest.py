"""`tf.nest`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.nest import (
    assert_same_structure, flatten, is_nested, map_structure, pack_sequence_as,
)

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
