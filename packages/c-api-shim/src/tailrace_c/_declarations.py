"""The table of the C API's functions. The build reads this file too, without the package."""

from pathlib import Path
from typing import NamedTuple


class Declaration(NamedTuple):
    header: str
    result: str
    name: str
    parameters: list[tuple[str, str]]  # The type and the name of each.


def declarations() -> list[Declaration]:
    """Every function. Its position is the number by which its binding calls it."""
    lines = Path(__file__).with_name("declarations.tsv").read_text("utf-8").splitlines()
    return [
        Declaration(header, result, name, [p.rpartition(" ")[::2] for p in inside.split(", ") if p])
        for header, result, name, inside in (line.split("\t") for line in lines)
    ]
