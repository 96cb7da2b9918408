"""`tf.compat.v1.saved_model.tag_constants`."""

from tailrace.saved_model import GPU, SERVING, TPU, TRAINING

__all__ = ["GPU", "SERVING", "TPU", "TRAINING"]
