"""Every op, with positional inputs and keyword attributes: `ops.Sum(x, 0, keep_dims=True)`.

This is what the API is written in. Attributes go by their names in the schema. A call is quickest
when its inputs are tensors, variables, numbers, or short lists of ints or of tensors, and its
attributes are not lists.
"""

from __future__ import annotations

import collections.abc
import typing

from tailrace_tensors._dispatch import op_function


def __getattr__(name: str) -> collections.abc.Callable[..., typing.Any]:
    function = globals()[name] = op_function(name)
    return function
