"""Files by path or URI, with TensorFlow's errors."""

from tailrace_filesystems import durable, gfile
from tailrace_filesystems._backends import Path, open_binary, read_bytes, write_bytes
from tailrace_filesystems._folders import files_in, replacing_files

__all__ = [
    "Path",
    "durable",
    "files_in",
    "gfile",
    "open_binary",
    "read_bytes",
    "replacing_files",
    "write_bytes",
]
