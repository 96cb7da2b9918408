"""`tf.saved_model`."""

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
