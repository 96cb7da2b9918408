"""`tf.audio`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.audio import decode_wav, encode_wav

__all__ = ["decode_wav", "encode_wav"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
