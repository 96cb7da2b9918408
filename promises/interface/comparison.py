"""Whether every program that worked with one interface works with another."""

import ast
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from interface import Interface

# A kind, and another that can be used wherever it could.
WIDENINGS = {
    ("def", "class"),
    ("method", "def"),
    ("required method", "method"),
    ("required attribute", "attribute"),
    ("option", "repeatable option"),
    ("required option", "option"),
}


class Parameters(NamedTuple):
    positional: list[str]
    by_keyword: set[str]
    defaults: dict[str, str | None]  # Of every named parameter.
    stars: set[str]


def _parameters(text: str) -> Parameters:
    found = ast.parse(f"def f{text}: ...").body[0].args
    positional = [parameter.arg for parameter in found.posonlyargs + found.args]
    defaults = dict(itertools.zip_longest(positional[::-1], found.defaults[::-1]))
    defaults |= {p.arg: default for p, default in zip(found.kwonlyargs, found.kw_defaults)}
    return Parameters(
        positional,
        {parameter.arg for parameter in found.args + found.kwonlyargs},
        {name: default and ast.unparse(default) for name, default in defaults.items()},
        {star for star, given in (("*args", found.vararg), ("**kwargs", found.kwarg)) if given},
    )


def _call_breaks(old: Parameters, new: Parameters) -> Iterator[str]:
    # A parameter that cannot be given by name is known by its place alone.
    renamed = {a: b for a, b in zip(old.positional, new.positional) if a not in old.by_keyword}
    for name, default in old.defaults.items():
        if (now := renamed.get(name, name)) not in new.defaults:
            yield f"lost the parameter {name}"
            continue
        if name in old.by_keyword - new.by_keyword:
            yield f"no longer takes {name} by keyword"
        if name in old.positional and now not in new.positional[old.positional.index(name) :][:1]:
            yield f"moved the parameter {name}"
        if default and not new.defaults[now]:
            yield f"lost the default of {name}"
        elif default and default != new.defaults[now]:
            yield f"changed the default of {name} from {default} to {new.defaults[now]}"
    known = {renamed.get(name, name) for name in old.defaults}
    for name, default in new.defaults.items():
        if name not in known and not default:
            yield f"has a new required parameter {name}"
        elif "*args" in old.stars and name in new.positional[len(old.positional) :]:
            yield f"gives {name} what went to *args"
    yield from (f"lost its {star}" for star in sorted(old.stars - new.stars))


def _changes(old: str, new: str) -> Iterator[str]:
    (old_kind, _, old_list), (new_kind, _, new_list) = old.partition(" ("), new.partition(" (")
    is_usable = old_kind == new_kind or (old_kind, new_kind) in WIDENINGS
    if not is_usable or (old_list and not new_list):
        yield f"was `{old}`, but is `{new}`"
    elif old_list:
        yield from _call_breaks(_parameters(f"({old_list}"), _parameters(f"({new_list}"))


def _label(name: str, member: str) -> str:
    return name + member if member.startswith(".") else f"{name} {member}".strip()


def breaks(old: Interface, new: Interface) -> Iterator[str]:
    """A sentence for each way in which `new` fails a program written for `old`."""
    for (name, member), detail in sorted(old.items()):
        if (name, member) not in new:
            if not member or (name, "") in new:
                yield f"{_label(name, member)} was removed"
        elif detail != (now := new[name, member]):
            yield from (f"{_label(name, member)} {change}" for change in _changes(detail, now))
    for name, member in sorted(new.keys() - old.keys()):
        if new[name, member].startswith("required ") and (name, "") in old:
            yield f"{_label(name, member)} is new and required"


def additions(old: Interface, new: Interface) -> list[str]:
    """The names that are new in `new`, or differ there."""
    return [_label(*key) for key, detail in sorted(new.items()) if old.get(key) != detail]
