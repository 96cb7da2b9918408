"""The static scanner. It reads a model's protos, and runs nothing.

`entries` says where running can start, `reach` what it gets to, `ops` and `stablehlo` what each
node can do, and `origins` where a path comes from. `verdicts` puts those together.
"""

from tailrace_sandbox._scanner.models import scan

__all__ = ["scan"]
