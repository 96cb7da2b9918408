"""`tf.random.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.random import (
    Algorithm, Generator, create_rng_state, get_global_generator, set_global_generator,
    fold_in as stateless_fold_in, split as stateless_split,
)
from tailrace_tensors.random.experimental import index_shuffle, stateless_shuffle

__all__ = [
    "Algorithm", "Generator", "create_rng_state", "get_global_generator", "index_shuffle",
    "set_global_generator", "stateless_fold_in", "stateless_shuffle", "stateless_split",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
