"""`tailrace scan`, for a person to read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tailrace._cli.outputs.terminal import Line
from tailrace_sandbox import Report


def lines(path: str, report: Report, allowed: Sequence[str]) -> Iterator[Line]:
    """Each finding and warning, and then the verdict."""
    for word, style, items in (
        ("Refused", "red", report.findings),
        ("Warning", "yellow", report.warnings),
    ):
        for item in items:
            yield [(word, style), ("  ", ""), (item.op, "bold"), (f": {item.risk}", "")]
            yield [(f"  node {item.node}", "")]
            yield [(f"  from {' > '.join(item.call_path)}", "")]
    if report.ok and allowed:
        yield [(f"{path} passes", "green"), (f", with {', '.join(allowed)} allowed.", "")]
    elif report.ok:
        yield [(f"{path} is clean", "green"), (": loading and its signatures stay within it.", "")]
    else:
        yield [(f"{path} is refused.", "bold red")]
