"""Functions, classes and constants, described alike by every version of Python.

Annotations are left out, as are members that a class inherits from outside this repository.
"""

import ast
import enum
import functools
import inspect
import operator
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from interface import Interface
from interface.internals import INTERNAL

PROTOCOLS = """array bool complex divmod dlpack dlpack_device enter exit float hash int iter len
    next reversed round"""
OPERATORS = {
    f"__{side}{name}__"
    for name in (*PROTOCOLS.split(), *(name.strip("_") for name in operator.__all__))
    for side in ("", "r")
}


class _Source(str):
    __repr__ = str.__str__


def _default(value: Any) -> str:
    """An expression for a default, with `...` for a marker that has no name."""
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if inspect.isclass(value) or inspect.isroutine(value):
        return value.__name__.replace("<lambda>", "...")
    if isinstance(value, set | frozenset):
        return f"set({sorted(value)})"
    return "..." if repr(value).startswith("<") else repr(value)


def _signature(function: Any, skip: int = 0) -> str:
    parameters = list(inspect.signature(function).parameters.values())
    if parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
        del parameters[:skip]
    bare = [
        inspect.Parameter(
            p.name,
            p.kind,
            default=p.empty if p.default is p.empty else _Source(_default(p.default)),
        )
        for p in parameters
    ]
    return str(inspect.Signature(bare))


@functools.cache
def _fields(file: str) -> dict[str, set[str]]:
    """For each class in a file, the attributes that it annotates or sets on `self`."""
    fields = {}
    for owner in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(owner, ast.ClassDef):
            names = {node.target.id for node in owner.body if isinstance(node, ast.AnnAssign)}
            for node in ast.walk(owner):
                match node:
                    case ast.Attribute(ast.Name("self"), name, ast.Store()):
                        names.add(name)
            fields[owner.name] = names
    return fields


def _member(value: Any) -> str:
    required = "required " if getattr(value, "__isabstractmethod__", False) else ""
    if isinstance(value, staticmethod | classmethod):
        return f"{required}def {_signature(value.__func__, isinstance(value, classmethod))}"
    if inspect.isclass(value) or not callable(value) or not hasattr(value, "__get__"):
        return f"{required}attribute"
    return f"{required}method {_signature(value, 1)}"


class Describer:
    """Describes objects, given the top-level modules that are ours and every public object."""

    def __init__(self, modules: Collection[str], public: Collection[Any]) -> None:
        self.modules = modules
        self.public = {id(value) for value in public}
        self.described: dict[type, dict[str, str]] = {}

    def _lineage(self, cls: type) -> list[type]:
        return [base for base in cls.__mro__ if base.__module__.split(".")[0] in self.modules]

    def _internal(self, cls: type) -> set[str]:
        return {name for base in cls.__mro__ for name in INTERNAL.get(base.__name__, "").split()}

    def _constructor(self, cls: type) -> str:
        if issubclass(cls, enum.Enum):
            return "enum"
        is_received = id(cls) not in self.public or "__init__" in self._internal(cls)
        for base in () if is_received else self._lineage(cls):
            for name in ("__init__", "__new__"):
                if name in vars(base):
                    return f"class {_signature(getattr(base, name), 1)}"
        return "class"

    def _members(self, cls: type) -> Iterator[tuple[str, str]]:
        """Those of a base come first, so that a later one replaces them."""
        for base in reversed(self._lineage(cls)):
            fields = _fields(inspect.getfile(base)).get(base.__name__, ())
            members = {name: None for name in fields if not hasattr(cls, name)} | dict(vars(base))
            for name in members.keys() - self._internal(cls):
                value = members[name]
                if not name.startswith("_") or name == "__call__":
                    yield f".{name}", _member(value)
                elif name in OPERATORS and getattr(cls, name, None):
                    yield f".{name}", "operator"

    def _class(self, cls: type) -> dict[str, str]:
        if message := getattr(cls, "DESCRIPTOR", None):
            fields = {f".{field.name}": f"field {field.number}" for field in message.fields}
            return {"": "message", **fields}
        bases = [b for b in cls.__mro__[1:-1] if id(b) in self.public or b.__module__ == "builtins"]
        described = {f"base {base.__name__}": "class" for base in bases}
        return {"": self._constructor(cls), **described, **dict(self._members(cls))}

    def _object(self, value: Any) -> dict[str, str]:
        if inspect.isclass(value):
            if value not in self.described:
                self.described[value] = self._class(value)
            return self.described[value]
        if not inspect.isroutine(value):
            return {"": "module" if inspect.ismodule(value) else "constant"}
        # A raw op takes **arguments, and lists those that it accepts in its docstring.
        if op := re.match(r"The op \w+\((.*?)\) ->", value.__doc__ or ""):
            return {"": f"op ({op[1]})"}
        return {"": f"def {_signature(value)}"}

    def __call__(self, objects: dict[str, Any]) -> Interface:
        return {
            (path, member): detail
            for path, value in objects.items()
            for member, detail in self._object(value).items()
        }
