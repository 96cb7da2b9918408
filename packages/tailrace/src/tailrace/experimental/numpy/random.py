"""`tf.experimental.numpy.random`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.experimental.numpy.random import (
    poisson, rand, randint, randn, random, seed, standard_normal, uniform,
)

__all__ = ["poisson", "rand", "randint", "randn", "random", "seed", "standard_normal", "uniform"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
