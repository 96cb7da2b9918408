"""`tf.nest`."""

from tailrace_tensors.nest import *  # noqa: F403
