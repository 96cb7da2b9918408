"""`tf.errors`."""

from tailrace_base.errors import *  # noqa: F403
