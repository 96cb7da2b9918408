"""Filesystems in shared objects that follow TensorFlow's C interface for plugins."""

import errno
import os

from tailrace_filesystems._registry import Path


def register_filesystem_plugin(plugin_location: Path) -> None:
    """Load a shared object from the local disk, and serve its schemes: all of them, or none.

    Its code runs in this process, unconfined.
    """
    from tailrace_filesystems._plugins.loading import load

    if not os.path.isfile(path := os.fsdecode(plugin_location)):
        raise FileNotFoundError(errno.ENOENT, "There is no plugin to load", path)
    load(os.path.abspath(path))
