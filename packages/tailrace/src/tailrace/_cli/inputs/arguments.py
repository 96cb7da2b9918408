"""The inputs typed on the command line, with --input or with saved_model_cli's three flags."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace._cli.inputs import files
from tailrace._cli.inputs.arrays import fit, parse_json, to_array
from tailrace._cli.inputs.examples import serialize
from tailrace._cli.inputs.expressions import evaluate
from tailrace._cli.places import Place, Uri, place
from tailrace._cli.ports import Port, Ports, located, resolve
from tailrace_base.errors import InvalidArgumentError
from tailrace_filesystems import gfile

_NAME = re.compile(r"(?!.*://)[\w./:-]+")
_ITEM = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[^;])+""")  # Up to a bare ";".
_KEYED_FILE = re.compile(r"(.*\.np[yz])\[(.*)\]", re.IGNORECASE)


def _split(text: str, ports: Ports) -> tuple[str, str]:
    """The input that NAME=VALUE or a bare VALUE is for, and the value."""
    name, equals, value = text.partition("=")
    if equals and (name in ports or (_NAME.fullmatch(name) and not os.path.exists(text))):
        return resolve(name, ports), value
    return resolve(None, ports), text


def _array_file(text: str, port: Port) -> np.ndarray:
    keyed = _KEYED_FILE.fullmatch(text)
    return files.read_numpy(place(keyed[1]), keyed[2]) if keyed else files.read_numpy(place(text))


def _is_file(path: Place, port: Port) -> bool:
    """A web address is common as text, so for an input of strings it is not looked up."""
    if not isinstance(path, Uri):
        return os.path.exists(path) and not os.path.isdir(path)
    if not port.is_text:
        return True
    is_store = not path.is_web and path.scheme in gfile.get_registered_schemes()
    return is_store and path.exists() and not gfile.isdir(str(path))


def _value(text: str, port: Port) -> Any:
    """JSON, or else a file, or else plain text."""
    if _KEYED_FILE.fullmatch(text):
        return _array_file(text, port)
    is_file = _is_file(path := place(os.path.expanduser(text)), port)
    if not port.is_text or text.startswith(("[", "{", '"')):
        try:
            return parse_json(text)
        except InvalidArgumentError as error:
            if not (is_file or files.is_readable(text)):
                raise InvalidArgumentError(f"{error} No file has that name either.") from None
    return files.read(path, port) if is_file or files.is_readable(text) else text


def _examples(text: str, port: Port) -> list[bytes]:
    found = evaluate(text)
    return list(map(serialize, found if isinstance(found, list) else [found]))


class Arguments(NamedTuple):
    """The text of --input, --inputs, --input_exprs and --input_examples."""

    values: Sequence[str]
    files: str = ""
    expressions: str = ""
    examples: str = ""

    def _items(self) -> Iterator[tuple[str, Callable[[str, Port], Any]]]:
        """As in saved_model_cli, an input given to two of its flags takes the later one here."""
        yield from ((item, _array_file) for item in self.files.split(";") if item.strip())
        for text, read in (self.expressions, lambda t, _: evaluate(t)), (self.examples, _examples):
            yield from ((item.strip(), read) for item in _ITEM.findall(text) if item.strip())
        yield from ((item, _value) for item in self.values)

    def names(self, more: Sequence[str] = ()) -> list[str]:
        """Whatever stands before an equals sign, here or in `more`."""
        items = [*(item for item, _ in self._items()), *more]
        return [item.partition("=")[0] for item in items if "=" in item]

    def arrays(self, ports: Ports) -> dict[str, np.ndarray]:
        """The value of each input that was given, with its dtype and shape."""
        arrays = {}
        for item, read in self._items():
            name, text = _split(item, ports)
            with located(f"Input {name!r}"):
                if name in arrays and read is _value:
                    raise InvalidArgumentError("It is given twice.")
                arrays[name] = fit(to_array(read(text, ports[name]), ports[name]), ports[name])
        return arrays


def columns(texts: Sequence[str], ports: Ports) -> dict[str, list[str]]:
    """The headings that --columns chooses for each input."""
    return {name: value.split(",") for name, value in (_split(text, ports) for text in texts)}
