"""`tf.tpu`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback

__all__ = ["experimental"]

if TYPE_CHECKING:
    from tailrace.tpu import experimental
else:
    __getattr__ = fallback(__name__)
