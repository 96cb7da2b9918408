"""A package's public modules, and the public names in each."""

import contextlib
import functools
import importlib
import json
import pkgutil
from collections.abc import Callable, Iterator
from importlib import resources
from types import ModuleType
from typing import Any

from workspace import Package


def _dtypes(module: ModuleType) -> list[str]:
    return [dtype.name for dtype in module.ALL]


def _messages(module: ModuleType) -> list[str]:
    files = json.loads((resources.files(module.__package__) / "_tables/protos.json").read_bytes())
    names = (name for table in files.values() for name in table.get("messages", ()))
    return [name for name in names if hasattr(module, name)]


def _runnable_ops(module: ModuleType) -> list[str]:
    from tailrace_graphs import supported_ops

    return [name for name in supported_ops() if hasattr(module, name)]


def _shared_with_v2(module: ModuleType) -> Iterator[str]:
    from tailrace._names import aliases

    skipped = "keras.", "raw_ops."  # Asking for Keras would give classes TensorFlow's names.
    for path in aliases():
        if (name := path.removeprefix("compat.v1.")) != path and not name.startswith(skipped):
            with contextlib.suppress(AttributeError):
                functools.reduce(getattr, name.split("."), module)
                yield name


# The names that a module makes on demand, beyond its `__all__`.
ON_DEMAND: dict[str, Callable[[ModuleType], Any]] = {
    "tailrace": lambda _: ["__version__"],
    "tailrace.compat.v1": _shared_with_v2,
    "tailrace.raw_ops": lambda _: ["__getattr__"],  # The ops are listed once, by core-tensors.
    "tailrace_formats.dtypes": _dtypes,
    "tailrace_formats.protos": _messages,
    "tailrace_tensors.raw_ops": _runnable_ops,
}

# Classes that have no public name, but whose instances programs receive.
RESULTS = {
    "tailrace_graphs": {
        "Checkpoint.restore()": "_checkpoints.checkpoint:LoadStatus",
        "function()": "_tracing.function:Function",
        "import_meta_graph()": "_v1.importing:Saver",
        "placeholder()": "_building.operations:SymbolicTensor",
    },
    "tailrace_tensors": {
        "Tensor.ref()": "_values.tensors:Reference",
        "TensorShape.dims[0]": "_values.shapes:Dimension",
    },
}


def results(package: Package) -> dict[str, Any]:
    """Each such class, by an expression that gives an instance."""
    top = package.module
    places = RESULTS.get(top, {}).items()
    return {f"{top}.{label}": pkgutil.resolve_name(f"{top}.{place}") for label, place in places}


def _names(module: ModuleType) -> list[str]:
    """`__all__`, or without one, what the module defines itself and its upper-case constants."""
    if hasattr(module, "__all__"):
        return module.__all__
    return [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and (name.isupper() or getattr(value, "__module__", 0) == module.__name__)
    ]


def public_objects(package: Package) -> dict[str, Any]:
    """Every public module and name, by its dotted path."""
    found, source = {}, package.folder / "src"
    for file in sorted(source.rglob("*.py")):
        parts = [p for p in file.relative_to(source).with_suffix("").parts if p != "__init__"]
        if not any(part.startswith("_") for part in parts):
            path = ".".join(parts)
            module = found[path] = importlib.import_module(path)
            for name in [*_names(module), *ON_DEMAND.get(path, lambda _: ())(module)]:
                found[f"{path}.{name}"] = functools.reduce(getattr, name.split("."), module)
    return found
