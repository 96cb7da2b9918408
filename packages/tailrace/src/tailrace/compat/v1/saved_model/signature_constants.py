"""`tf.compat.v1.saved_model.signature_constants`."""

from tailrace.saved_model import DEFAULT_SERVING_SIGNATURE_DEF_KEY

__all__ = ["DEFAULT_SERVING_SIGNATURE_DEF_KEY"]
