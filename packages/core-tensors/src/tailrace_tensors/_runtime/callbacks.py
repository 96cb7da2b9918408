"""The Python functions that graphs call, by the tokens that their nodes carry.

A token is random, so that no file can name a function of this process unless the process wrote it.
The table is weak: a callback lives as long as the node that holds its token.
"""

from __future__ import annotations

import itertools
import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Self

from tailrace_base.errors import InvalidArgumentError

_TABLE: weakref.WeakValueDictionary[str, Callback] = weakref.WeakValueDictionary()
_SERIALS = itertools.count()


class Callback(str):
    """A token, which owns a `function` from a list of tensors to another."""

    function: Callable[[Sequence[Any]], Sequence[Any]]
    serial: int  # Unlike the token, it is the same each time that a program runs.

    def __new__(cls, function: Callable[[Sequence[Any]], Sequence[Any]]) -> Self:
        text = f"pyfunc_{os.urandom(16).hex()}"
        token = _TABLE[text] = super().__new__(cls, text)
        token.function, token.serial = function, next(_SERIALS)
        return token

    @staticmethod
    def named(token: str) -> Callback:
        """The callback that a node's attribute stands for."""
        if (found := _TABLE.get(token)) is None:
            raise InvalidArgumentError(
                "This graph calls a Python function (tf.py_function or tf.numpy_function) that is "
                "not in this process. A file cannot hold that code: write it with ops instead."
            )
        return found
