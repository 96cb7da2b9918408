"""What happens to a name that a `tf` module does not define.

`_names.txt` has TensorFlow's public names: a line for each object, with all the paths to it. A
module's path ends in a dot.
"""

from __future__ import annotations

import ast
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib import resources
from types import ModuleType
from typing import Any

_V1 = "compat.v1."


@functools.cache
def aliases() -> dict[str, list[str]]:
    """For each of TensorFlow's paths, all the paths to the same object."""
    lines = (resources.files("tailrace") / "_names.txt").read_text("utf-8").splitlines()
    return {path: paths for paths in map(str.split, lines) for path in paths}


@functools.cache
def top_level() -> dict[str, tuple[str, str]]:
    """The module and name behind each name of `tf`, from the stub that type checkers read."""
    stub = ast.parse((resources.files("tailrace") / "_top_level.pyi").read_text("utf-8"))
    return {
        name.asname or name.name: (node.module, name.name)
        for node in ast.walk(stub)
        if isinstance(node, ast.ImportFrom) and node.module and node.module != "typing"
        for name in node.names
    }


def _resolve(path: str) -> Any:
    return functools.reduce(getattr, path.split("."), sys.modules["tailrace"])


def _from_v2(path: str) -> Any:
    """What `tf` has for a path under `tf.compat.v1`, if TensorFlow makes no difference there."""
    if path == f"{_V1}keras":
        return _resolve("keras")
    if f"{path}." in aliases():
        module = sys.modules[f"tailrace.{path}"] = ModuleType(f"tailrace.{path}")
        vars(module)["__getattr__"] = fallback(module.__name__)
        return module
    return _resolve(next((p for p in aliases().get(path, ()) if not p.startswith(_V1)), "_"))


def fallback(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module: it finds submodules, and explains what is missing."""

    def __getattr__(name: str) -> Any:
        path = f"{module}.{name}".removeprefix("tailrace.")
        if not name.startswith("_"):
            is_package = hasattr(sys.modules[module], "__path__")
            if is_package and name.isidentifier() and importlib.util.find_spec(f"{module}.{name}"):
                return importlib.import_module(f"{module}.{name}")
            try:
                if path.startswith(_V1):
                    vars(sys.modules[module])[name] = value = _from_v2(path)
                    return value
            except AttributeError:
                pass
            if path in aliases() or f"{path}." in aliases():
                raise AttributeError(f"TensorFlow has tf.{path}, but tailrace does not.")
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return __getattr__
