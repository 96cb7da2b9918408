"""A scanner and a sandbox for models that you do not trust.

Names are imported on first use. A worker has to confine itself before NumPy starts any thread.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tailrace_sandbox._doctor import Protection, protections
    from tailrace_sandbox._limits import Limits
    from tailrace_sandbox._placement import physical_cores
    from tailrace_sandbox._report import Finding, RefusedError, Report
    from tailrace_sandbox._sandbox import Sandbox
    from tailrace_sandbox._scanner import scan
    from tailrace_sandbox._values import Ragged, Signature, Sparse, Spec

__all__ = [
    "Finding",
    "Limits",
    "Protection",
    "Ragged",
    "RefusedError",
    "Report",
    "Sandbox",
    "Signature",
    "Sparse",
    "Spec",
    "physical_cores",
    "protections",
    "scan",
]
_HOMES = ("_report", "_limits", "_scanner", "_values", "_placement", "_sandbox", "_doctor")


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if found := getattr(importlib.import_module(f"{__name__}.{home}"), name, None):
            return globals().setdefault(name, found)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
