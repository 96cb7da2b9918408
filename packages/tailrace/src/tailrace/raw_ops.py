"""`tf.raw_ops`."""

from tailrace_tensors.raw_ops import __dir__ as __dir__
from tailrace_tensors.raw_ops import __getattr__ as __getattr__
