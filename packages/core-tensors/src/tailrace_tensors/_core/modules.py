"""`tf.Module`: an object that finds the variables and modules among its attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from tailrace_tensors import nest
from tailrace_tensors._tracking.base import RECORDS
from tailrace_tensors._tracking.objects import AutoTrackable
from tailrace_tensors._values.scopes import name_scope, scoped
from tailrace_tensors._values.variables import Variable

_Method = TypeVar("_Method", bound=Callable[..., Any])
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<!^)(?=[A-Z][a-z])")


class Module(AutoTrackable):
    """A named holder of variables, other modules, and functions of them."""

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = _WORD_START.sub("_", type(self).__name__).lower()
        elif not (name.isidentifier() and name.isascii()):
            raise ValueError(f"A module's name must be a Python identifier, but is {name!r}.")
        self._name, self._scope_name = name, f"{scoped(name)}/"

    @property
    def name(self) -> str:
        """The name that was given, or else that of the class in snake case."""
        return self._name

    @property
    def name_scope(self) -> name_scope:
        """The scope of this module's variables."""
        return name_scope(self._scope_name)

    @classmethod
    def with_name_scope(cls, method: _Method) -> _Method:
        """Make a method run within the module's name scope."""

        @functools.wraps(method)
        def scoped_method(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return cast(_Method, scoped_method)

    def _walk(self, seen: set[int]) -> Iterator[Any]:
        """Each variable and module once: this module's by attribute name, then its modules'."""
        modules: list[Any] = []
        for name in sorted(vars(self).keys() - RECORDS):
            for leaf in nest.flatten(vars(self)[name]):
                if isinstance(leaf, (Variable, Module)) and id(leaf) not in seen:
                    seen.add(id(leaf))
                    modules += [leaf] * isinstance(leaf, Module)
                    yield leaf
        for module in modules:
            yield from module._walk(seen)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules within this one, at any depth."""
        return tuple(x for x in self._walk({id(self)}) if isinstance(x, Module))

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables of this module, then those of its submodules."""
        return tuple(x for x in self._walk({id(self)}) if isinstance(x, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """The variables that training should change."""
        return tuple(v for v in self.variables if v.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        """The other variables."""
        return tuple(v for v in self.variables if not v.trainable)
