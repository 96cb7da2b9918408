"""Finds Python bytecode in Keras metadata. The JSON is searched as text, and nothing is decoded."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tailrace_sandbox._report import Finding

_RISK = "holds Python bytecode, which Keras runs if it loads the model"
_ESCAPE = re.compile(rb"\\u00([0-7][0-9a-fA-F])")
_LAYER_OR_CODE = re.compile(
    rb'"(?:Lambda"\s*,\s*"config"\s*:\s*\{\s*"name"\s*:\s*"([^"]*)"'
    rb'|(?:function|output_shape|mask)_type"\s*:\s*"lambda"|__lambda__")'
)


def bytecode(metadata: bytes, source: str) -> Iterator[Finding]:
    """A warning for each piece of bytecode, named for the Lambda layer that it follows."""
    layer = b"lambda"
    text = _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), metadata)
    for match in _LAYER_OR_CODE.finditer(text):
        if match[1] is None:
            yield Finding("Lambda", layer.decode(errors="replace"), (source,), _RISK)
        else:
            layer = match[1][:1000]
