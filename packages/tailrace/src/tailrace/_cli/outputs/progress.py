"""How far a data set has come, on standard error."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from tailrace._cli.outputs import terminal

Update = Callable[[float, int], None]  # Takes the share that is done, and the count of rows.

LINE_SECONDS = 10.0


@contextlib.contextmanager
def _bar() -> Iterator[Update]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[rows]:,} rows",
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=1, rows=0)
        yield lambda share, rows: bar.update(task, completed=share, rows=rows)


def showing(has_bar: bool, has_lines: bool) -> contextlib.AbstractContextManager[Update]:
    """A bar on a terminal, and elsewhere a line now and then, if each is wanted."""
    last = time.monotonic()

    def update(share: float, rows: int) -> None:
        nonlocal last
        if has_lines and time.monotonic() - last >= LINE_SECONDS:
            last = time.monotonic()
            terminal.note(f"{share:.0%}, {rows:,} rows")

    return _bar() if has_bar and sys.stderr.isatty() else contextlib.nullcontext(update)
