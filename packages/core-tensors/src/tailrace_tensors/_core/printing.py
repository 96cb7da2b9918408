"""`tf.print`, and the logger. `print` here is TensorFlow's."""

from __future__ import annotations

import builtins
import contextlib
import itertools
import logging
import pprint
import re
import sys
from typing import Any

from tailrace_filesystems import gfile
from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._context import context
from tailrace_tensors._core.python_calls import py_function
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Operand, Tensor


class _Verbatim(str):
    def __repr__(self) -> str:
        return self


def _formatted(inputs: tuple[Any, ...], sep: str, summarize: int) -> Tensor:
    """Python lays out the structures now, and an op fills in their tensors."""
    from tailrace_tensors.strings import format

    tensors: list[Any] = []

    def marked(x: Any) -> Any:
        if isinstance(x, SparseTensor):
            indices, values, shape = map(marked, x._parts)
            return _Verbatim(f"'SparseTensor(indices={indices}, values={values}, shape={shape})'")
        if not isinstance(x, (Operand, RaggedTensor)):
            return x
        tensors.append(x)
        return _Verbatim(f"\ud800{len(tensors) - 1}\ud800")  # No text has a lone surrogate.

    texts = (
        x if isinstance(x, str) else pprint.pformat(nest.map_structure(marked, x)) for x in inputs
    )
    pieces = re.split(r"\ud800(\d+)\ud800", sep.join(texts))
    gaps = (f"{{{n}}}" for n in itertools.count())
    gap = next(gap for gap in gaps if not any(gap in text for text in pieces[::2]))
    return format(gap.join(pieces[::2]), [tensors[int(n)] for n in pieces[1::2]], gap, summarize)


def print(*inputs: Any, **kwargs: Any) -> Any:
    """Write tensors and other values to `output_stream`, by default standard error.

    It also takes `sep`, `end` and `summarize`: the elements to show at each end of an axis, or -1.
    """
    if unknown := kwargs.keys() - {"output_stream", "summarize", "sep", "end", "name"}:
        raise ValueError(f"print has no argument {min(unknown)!r}.")
    stream, end = kwargs.get("output_stream", sys.stderr), kwargs.get("end", "\n")
    is_path = isinstance(stream, str) and stream.startswith("file://")
    if not (is_path or hasattr(stream, "write")):
        raise ValueError(f"output_stream must be a stream or 'file://PATH', but is {stream!r}.")
    match inputs:
        case [Tensor(dtype=dtypes.string, ndim=0) as text]:  # Only then has a string no quotes.
            pass
        case _:
            text = _formatted(inputs, kwargs.get("sep", " "), kwargs.get("summarize", 3))
    if stream is sys.stdout or stream is sys.stderr:
        standard = "stdout" if stream is sys.stdout else "stderr"
        return ops.PrintV2(text, output_stream=standard, end=end)

    def write(text: Tensor) -> None:  # The op writes to no file, since a model could then too.
        with (
            gfile.GFile(str(stream).removeprefix("file://"), "a")
            if is_path
            else contextlib.nullcontext(stream)
        ) as file:
            line = text.numpy().decode(errors="backslashreplace")
            builtins.print(line, end=end, file=file, flush=True)

    return write(text) if context.graph is None else py_function(write, [text], [])


def get_logger() -> logging.Logger:
    """The logger that programs written for TensorFlow configure and write to."""
    return logging.getLogger("tensorflow")
