"""`tf.experimental.numpy`: NumPy's functions, on tensors."""

from tailrace_tensors.experimental.numpy._promotion import asarray, finfo
from tailrace_tensors.experimental.numpy._selecting import select

__all__ = ["asarray", "finfo", "select"]
