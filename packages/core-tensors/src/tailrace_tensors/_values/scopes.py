"""`tf.name_scope`: the prefix, kept for each thread, that new variables get in their names."""

from __future__ import annotations

import threading

_LOCAL = threading.local()


def _stack() -> list[str]:
    return vars(_LOCAL).setdefault("prefixes", [""])


class name_scope:
    """Within this block, names begin with `name/`. A name that ends in a slash is absolute."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"A scope's name must be a string, but is {name!r}.")
        self.name = name

    def __enter__(self) -> str:
        is_absolute = not self.name or self.name.endswith("/")
        _stack().append(self.name if is_absolute else f"{scoped(self.name)}/")
        return _stack()[-1]

    def __exit__(self, *error: object) -> None:
        _stack().pop()


def scoped(name: str) -> str:
    """A name with the current prefix."""
    return _stack()[-1] + name


def get_current_name_scope() -> str:
    """The names of the open scopes, joined by slashes."""
    return scoped("").rstrip("/")
