"""`tf.compat.v1.data.experimental`: all of `tf.data.experimental`, and some older names."""

from tailrace._names import fallback
from tailrace.data.experimental import *  # noqa: F403

__getattr__ = fallback(__name__)
