"""Files by path or URI, with TensorFlow's errors."""

from tailrace_filesystems import durable, gfile
from tailrace_filesystems._backends import Path, open_binary, read_bytes, write_bytes

__all__ = ["Path", "durable", "gfile", "open_binary", "read_bytes", "write_bytes"]
