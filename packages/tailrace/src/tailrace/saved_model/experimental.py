"""`tf.saved_model.experimental`."""

from tailrace._names import fallback
from tailrace_graphs import TrackableResource

__all__ = ["TrackableResource"]

__getattr__ = fallback(__name__)
