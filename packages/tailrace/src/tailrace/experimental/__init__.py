"""`tf.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_data.experimental import Optional
from tailrace_filesystems import register_filesystem_plugin
from tailrace_formats.dtypes import (
    float4_e2m1fn, float8_e4m3b11fnuz, float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, float8_e5m2fnuz,
    int2, int4, uint2, uint4,
)
from tailrace_graphs import to_jax
from tailrace_tensors.experimental import DynamicRaggedShape, RowPartition

__all__ = [
    "DynamicRaggedShape", "Optional", "RowPartition", "dlpack", "float4_e2m1fn",
    "float8_e4m3b11fnuz", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz",
    "int2", "int4", "numpy", "register_filesystem_plugin", "to_jax", "uint2", "uint4",
]

if TYPE_CHECKING:
    from tailrace.experimental import dlpack
    from tailrace.experimental import numpy
else:
    __getattr__ = fallback(__name__)
