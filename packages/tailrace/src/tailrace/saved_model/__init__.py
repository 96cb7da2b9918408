"""`tf.saved_model`."""

from tailrace._names import fallback
from tailrace_graphs import Asset, load

__all__ = [
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY",
    "GPU",
    "SERVING",
    "TPU",
    "TRAINING",
    "Asset",
    "load",
]

DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"
SERVING = "serve"
TRAINING = "train"
GPU = "gpu"
TPU = "tpu"

__getattr__ = fallback(__name__)
