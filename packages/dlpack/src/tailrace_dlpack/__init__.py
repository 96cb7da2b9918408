"""Tensors to and from other array libraries through DLPack, without copying."""

from tailrace_dlpack._exporting import to_dlpack
from tailrace_dlpack._importing import from_dlpack

__all__ = ["from_dlpack", "to_dlpack"]
