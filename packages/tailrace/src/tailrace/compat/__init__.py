"""`tf.compat`."""

from tailrace._names import fallback
from tailrace.compat import v1

__all__ = ["v1"]

__getattr__ = fallback(__name__)
