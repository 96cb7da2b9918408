"""What the C library builds on: DLPack by address, with no capsule around it.

This is the contract between tailrace's own packages, covered by their version ranges.
"""

from tailrace_dlpack._exporting import export_pointer
from tailrace_dlpack._importing import import_pointer

__all__ = ["export_pointer", "import_pointer"]
