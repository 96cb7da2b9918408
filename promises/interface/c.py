"""A package's C interface: what its headers declare, and what its built libraries export."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator

from interface import Interface
from interface.internals import INTERNAL_C
from workspace import Package

LIBRARY = "C library "
CAN_READ_LIBRARIES = sys.platform == "linux" and all(map(shutil.which, ("cc", "nm")))


def _prototype(result: str, parameters: str) -> str:
    """Without the parameters' names, which no caller sees."""
    types = (re.sub(r"\s+\w+$", "", parameter.strip()) for parameter in parameters.split(","))
    return f"{result}({', '.join(types)})"


def header(text: str) -> Iterator[tuple[str, str]]:
    """The inline functions, enumerators and types of a header."""
    text = " ".join(re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL).split())
    for result, name, parameters in re.findall(r"static inline ([^(]+) (\w+)\((.*?)\)", text):
        yield name, _prototype(result, parameters)
    for result, name, parameters in re.findall(r"typedef ([\w *]+) \(\*(\w+)\)\((.*?)\)", text):
        yield name, f"pointer to {_prototype(result, parameters)}"
    for body, name in re.findall(r"typedef struct \w+ (\{.*?\}) ([A-Z]\w+);", text):
        yield name, f"struct {body.replace(' (', '(')}"
    for name in re.findall(r"(?:OPAQUE\(|typedef struct \w+ )(TF\w+)\)?;", text):
        yield name, "opaque struct"
    values: dict[str, int] = {}
    for body, name in re.findall(r"enum \w* ?\{(.*?)\} ?(\w*)", text):
        value = -1
        for label, given in re.findall(r"(\w+)(?: = ([^,]+))?", body.strip()):
            value = values[given] if given in values else int(given, 0) if given else value + 1
            values[label] = value
        yield from [(name, "enum")] * bool(name)
    yield from ((label, f"enumerator {value}") for label, value in values.items())


def _declared(package: Package) -> Iterator[tuple[str, str, str]]:
    for table in package.folder.glob("src/*/declarations.tsv"):
        for line in table.read_text("utf-8").splitlines():
            file, result, name, parameters = line.split("\t")
            yield f"C header tensorflow/c/{file}", name, _prototype(result, parameters)
    for file in (include := package.folder / "native/include").rglob("*.h"):
        for name, detail in header(file.read_text("utf-8")):
            yield f"C header {file.relative_to(include).as_posix()}", name, detail


def _exported(package: Package) -> Iterator[tuple[str, str, str]]:
    for file in importlib.metadata.files(package.name) or ():
        if re.fullmatch(r"lib\w+\.so\.\d+", file.name):
            words = ["nm", "--dynamic", "--defined-only", "--portability", file.locate()]
            listing = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
            yield LIBRARY + file.name, "", "file"
            # Some linkers export _init, _edata and the like. A C++ name starts with _Z.
            for symbol in re.findall(r"^(?:_Z|[A-Za-z])\w*", listing, re.MULTILINE):
                yield LIBRARY + file.name, symbol, "exported"


def c_interface(package: Package) -> Interface:
    interface = {}
    for file, name, detail in (
        *_declared(package),
        *(_exported(package) if CAN_READ_LIBRARIES else ()),
    ):
        if not name.startswith(INTERNAL_C):
            interface |= {(file, ""): "file", (file, name): detail}
    return interface
