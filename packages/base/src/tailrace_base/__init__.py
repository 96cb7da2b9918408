"""What every tailrace package shares: TensorFlow's error classes, and logging."""

from tailrace_base import errors
from tailrace_base._logging import Logger, get_logger

__all__ = ["Logger", "errors", "get_logger"]
