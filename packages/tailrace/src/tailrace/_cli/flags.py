"""How a flag is declared, and those that `serve` shares with other commands."""

from typing import Annotated, Any

import typer

SANDBOX = "Untrusted models"


def flag(names: str, help: str, metavar: str = "", panel: str = "", **more: Any) -> Any:
    """An option with these names, which `--help` lists under `panel`."""
    return typer.Option(
        *names.split(), help=help, metavar=metavar or None, rich_help_panel=panel or None, **more
    )


AllowedOps = Annotated[
    list[str] | None,
    flag("--allow-op", "Let an op past the scanner. Repeatable.", "NAME", SANDBOX),
]
Without = Annotated[
    list[str] | None,
    flag("--without", "Drop scanner, landlock or seccomp. Repeatable.", "LAYER", SANDBOX),
]
Debug = Annotated[bool, flag("--debug", "Show the traceback of a failure.")]
