"""`tf.compat`."""

from tailrace.compat import v1

__all__ = ["v1"]
