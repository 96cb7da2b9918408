"""Numbers and whole tensors as text."""

from __future__ import annotations

import math
import re

import numpy as np

from tailrace_base.errors import ResourceExhaustedError
from tailrace_formats import DType, dtypes
from tailrace_tensors._kernels.strings.elements import each, raw
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

MAX_FIELD_WIDTH = 2**16
_ESCAPES = {b"\n": rb"\n", b"\r": rb"\r", b"\t": rb"\t", b'"': rb"\"", b"'": rb"\'", b"\\": rb"\\"}
_NEEDS_ESCAPE = re.compile(rb"""[\0-\x1f\x7f"'\\]""")


@host_kernel("AsString")
def as_string(
    xp: Namespace,
    x: Array,
    *,
    T: DType,
    precision: int,
    scientific: bool,
    shortest: bool,
    width: int,
    fill: str,
) -> Array:
    inexact = x.dtype.kind not in "iubO" and not T.is_integer
    if not inexact and (scientific or shortest or precision >= 0):
        require(False, f"precision, scientific and shortest are for floats, but got {T.name}.")
    require(not (scientific and shortest), "scientific and shortest exclude each other.")
    if fill not in ("", " ", "+", "-", "0", "#"):
        require(False, f"fill must be a space or one of +-0#, but is {fill!r}.")
    if max(width, precision) > MAX_FIELD_WIDTH:
        message = f"width and precision are limited to {MAX_FIELD_WIDTH}."
        require(False, message, ResourceExhaustedError)
    if T is dtypes.variant:
        raise NotImplementedError("a variant has no text form.")
    if x.dtype == bool:
        return each((b"false", b"true").__getitem__, x)
    if T.is_unsigned and fill in ("+", " "):  # C shows no sign on an unsigned number.
        fill = ""
    size = (f"{width}" if width > 0 else "") + (f".{precision}" if precision >= 0 else "")
    letter = ("g" if shortest else "e" if scientific else "f") if inexact else "d"
    form = f"%{fill}{size}{'s' if T is dtypes.string else letter}".encode()
    if not inexact:
        return each(form.__mod__, x)
    unfilled = form.replace(b"%0", b"%")  # C pads inf and nan with spaces, never with zeros.

    def show(value: float) -> bytes:
        return (form if math.isfinite(value) else unfilled) % value

    return each((lambda z: b"(%s,%s)" % (show(z.real), show(z.imag))) if T.is_complex else show, x)


def _element(x: Array) -> bytes:
    value = x.item()
    if isinstance(value, bytes):
        return b'"%s"' % _NEEDS_ESCAPE.sub(
            lambda match: _ESCAPES.get(match[0], b"\\%03o" % ord(match[0])), value
        )
    if not isinstance(value, float):
        return b"%d" % value if isinstance(value, int) else b"?"
    kind, few, enough = (float, 15, 17) if x.itemsize == 8 else (np.float32, 6, 9)
    short = b"%.*g" % (few, value)
    return short if kind(short) == value else b"%.*g" % (enough, value)


def _nested(x: Array, edge: int, depth: int) -> bytes:
    if not x.ndim:
        return _element(x)
    size, gap = len(x), b" " if x.ndim == 1 else b"\n" * (x.ndim - 1) + b" " * depth
    shown = [*range(edge), None, *range(size - edge, size)] if 2 * edge < size else range(size)
    parts = (b"..." if i is None else _nested(x[i, ...], edge, depth + 1) for i in shown)
    return b"[%s%s]" % (gap if size and not edge else b"", gap.join(parts))


def summary(x: Array, edge: int) -> bytes:
    """A tensor as `tf.print` shows it: `edge` items at each end of an axis, or all if negative."""
    return _nested(x, x.size if edge < 0 else min(edge, x.size), 1)


@host_kernel("StringFormat")
def string_format(
    xp: Namespace, inputs: list[Array], *, template: str, placeholder: str, summarize: int
) -> bytes:
    first, *rest = raw(template).split(raw(placeholder))
    require(
        len(rest) == len(inputs),
        f"the template has {len(rest)} placeholders, but there are {len(inputs)} inputs.",
    )
    return first + b"".join(summary(x, summarize) + text for x, text in zip(inputs, rest))
