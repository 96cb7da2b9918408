"""`tf.compat.v1.saved_model.loader`."""

from tailrace_graphs import load_into_session as load

__all__ = ["load"]
