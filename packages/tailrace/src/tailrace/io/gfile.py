"""`tf.io.gfile`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_filesystems.gfile import (
    GFile, copy, exists, get_registered_schemes, glob, isdir, join, listdir, makedirs, mkdir,
    remove, rename, rmtree, stat, walk,
)

__all__ = [
    "GFile", "copy", "exists", "get_registered_schemes", "glob", "isdir", "join", "listdir",
    "makedirs", "mkdir", "remove", "rename", "rmtree", "stat", "walk",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
