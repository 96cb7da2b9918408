"""Filesystems at the far end of a network, where each request is slow and may fail."""
