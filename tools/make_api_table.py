"""Record the names and signatures of an installed TensorFlow's Python API.

python tools/make_api_table.py
"""

import collections
import inspect
import json
import types
from pathlib import Path

import tensorflow as tf

PACKAGE = Path(__file__).parents[1] / "packages/tailrace"
UNLISTED = {
    "compat.v2",
    "compat.v1.layers",
    "compat.v1.nn.rnn_cell",
    "compat.v1.compat",
    "keras",
    "compat.v1.keras",
    "raw_ops",
    "compat.v1.raw_ops",
}
PLAIN = (int, float, str, bytes, type(None))


def walk(module, prefix=""):
    """Each public path, with its object."""
    for name in dir(module):
        path = prefix + name
        if name.startswith("_"):
            continue
        if path in UNLISTED:
            yield path, types.ModuleType(path)
        elif not isinstance(value := getattr(module, name, module), types.ModuleType):
            yield path, value
        elif value is not module and getattr(value, "__name__", "").startswith(
            ("tensorflow._api.", "tensorflow.experimental")
        ):
            yield path, value
            yield from walk(value, f"{path}.")


def signature(function):
    """The parameters as text. A default that is not a plain value or a dtype is `...`."""

    def text(p):
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        is_plain = isinstance(p.default, (*PLAIN, tf.DType))
        return (
            stars
            + p.name
            + ("" if p.default is p.empty else f"={p.default!r}" if is_plain else "=...")
        )

    try:
        return ", ".join(map(text, inspect.signature(function).parameters.values()))
    except (TypeError, ValueError):
        return None


def main():
    aliases, signatures = collections.defaultdict(list), {}
    for path, value in walk(tf):
        if isinstance(value, types.ModuleType):
            aliases[path].append(f"{path}.")
            continue
        key = (
            (path.removeprefix("compat.v1."), repr(value))
            if isinstance(value, PLAIN)
            else id(value)
        )
        aliases[key].append(path)
        if callable(value) and not path.startswith("compat."):
            is_class = isinstance(value, type)
            signatures[path] = signature(value.__init__ if is_class else value)
            for name in dir(value) if is_class and not hasattr(value, "DESCRIPTOR") else ():
                if not name.startswith("_") and inspect.isroutine(
                    method := getattr(value, name, None)
                ):
                    signatures[f"{path}.{name}"] = signature(method)
    lines = sorted(
        " ".join(sorted(paths, key=lambda p: ("compat." in p, p))) for paths in aliases.values()
    )
    (PACKAGE / "src/tailrace/_names.txt").write_text("\n".join(lines) + "\n")
    known = {path: text for path, text in signatures.items() if text is not None}
    (PACKAGE / "tests/data/signatures.json").write_text(json.dumps(known, indent=0) + "\n")


if __name__ == "__main__":
    main()
