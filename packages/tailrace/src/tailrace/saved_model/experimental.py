"""`tf.saved_model.experimental`."""

from tailrace._names import fallback
from tailrace_graphs import TrackableResource, VariablePolicy

__all__ = ["TrackableResource", "VariablePolicy"]

__getattr__ = fallback(__name__)
