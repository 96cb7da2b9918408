"""`tf.compat.v1.saved_model`."""

from tailrace._names import fallback
from tailrace.compat.v1.saved_model import loader, signature_constants, tag_constants
from tailrace.saved_model import (
    DEFAULT_SERVING_SIGNATURE_DEF_KEY,
    GPU,
    SERVING,
    TPU,
    TRAINING,
    Asset,
    contains_saved_model,
)
from tailrace_graphs import load as load_v2
from tailrace_graphs import load_into_session as load

__all__ = [
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY",
    "GPU",
    "SERVING",
    "TPU",
    "TRAINING",
    "Asset",
    "contains_saved_model",
    "load",
    "load_v2",
    "loader",
    "signature_constants",
    "tag_constants",
]

__getattr__ = fallback(__name__)
