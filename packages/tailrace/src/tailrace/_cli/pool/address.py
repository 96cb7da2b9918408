"""`--ray [ADDRESS]`: a flag whose value may be left out, which Typer does not offer."""

import re
from typing import Any

import typer

from tailrace._cli.outputs import terminal

LOCAL = "local"
_ADDRESS = re.compile(rf"{LOCAL}|auto|([\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]+")
_CLIENT = "ray://"


class Command(typer.core.TyperCommand):
    """The word after --ray is its value only if it has the form of an address."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = {name for p in self.params if not getattr(p, "is_flag", True) for name in p.opts}
        words, at = list(args), 0
        while at < len(words) and words[at] != "--":
            after = "".join(words[at + 1 : at + 2])
            if words[at] == "--ray" and not (
                _ADDRESS.fullmatch(after) or after.startswith(_CLIENT)
            ):
                words.insert(at + 1, LOCAL)
            at += 1 + (words[at] in valued)
        ctx.allow_extra_args = True  # To say what the usual causes are.
        if extra := super().parse_args(ctx, list(words)):
            ctx.fail(
                f"Got unexpected extra arguments, such as {extra[0]!r}. Quote a glob after --rows, "
                "so that the shell leaves it whole. An address after --ray is HOST:PORT."
            )
        if sum(word.partition("=")[0] == "--rows" for word in words) > 1:
            terminal.note("Warning: only the last --rows is read. For more files, give a glob.")
        return extra


def check(address: str) -> None:
    """Refuse what is not the address of a cluster that this process can join."""
    if address.startswith(_CLIENT):
        raise typer.BadParameter(
            f"Ray Data does not run over {_CLIENT}. Run this command on the cluster with --ray "
            "auto, as `ray job submit` can."
        )
    if not _ADDRESS.fullmatch(address):
        raise typer.BadParameter(f"--ray takes HOST:PORT, auto or nothing, but got {address!r}.")
