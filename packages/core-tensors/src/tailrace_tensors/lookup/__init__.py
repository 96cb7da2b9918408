"""`tf.lookup`: tables from keys to values."""

# ruff: noqa: F403
from tailrace_tensors.lookup import _initializers, _tables
from tailrace_tensors.lookup._initializers import *
from tailrace_tensors.lookup._tables import *

__all__: list[str] = []
__all__ += _initializers.__all__
__all__ += _tables.__all__
