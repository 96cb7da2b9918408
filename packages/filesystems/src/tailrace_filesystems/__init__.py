"""Files by path or URI, with TensorFlow's errors."""

from tailrace_filesystems import gfile
from tailrace_filesystems._backends import Path, open_binary, read_bytes, write_bytes

__all__ = ["Path", "gfile", "open_binary", "read_bytes", "write_bytes"]
