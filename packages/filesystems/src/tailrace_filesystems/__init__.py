"""Files by path or URI, with TensorFlow's errors."""

from tailrace_filesystems import durable, gfile
from tailrace_filesystems._binary import map_reads, open_binary, read_bytes, write_bytes
from tailrace_filesystems._folders import files_in, replacing_files
from tailrace_filesystems._interface import FileStatistics, FileSystem
from tailrace_filesystems._plugins import register_filesystem_plugin
from tailrace_filesystems._registry import Path, register_filesystem, restrict_paths

__all__ = [
    "FileStatistics",
    "FileSystem",
    "Path",
    "durable",
    "files_in",
    "gfile",
    "map_reads",
    "open_binary",
    "read_bytes",
    "register_filesystem",
    "register_filesystem_plugin",
    "replacing_files",
    "restrict_paths",
    "write_bytes",
]
