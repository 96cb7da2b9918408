"""What `os.path` gets wrong in a URI."""

from __future__ import annotations

import os


def split_path(path: str) -> tuple[str, str]:
    """As `os.path.split`, but the folder of ram://x is ram://."""
    scheme, slashes, rest = path.partition("://")
    if not slashes:
        return os.path.split(path)
    folder, name = os.path.split(rest)
    return f"{scheme}://{folder}", name


def is_uri(path: str) -> bool:
    """Whether a path is on another filesystem than the local one."""
    return "://" in path and not path.startswith("file://")
