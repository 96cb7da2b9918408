"""Running an op's relative, such as its `Grad` op, with the op's own settings."""

from __future__ import annotations

import functools
from typing import Any

from tailrace_formats import schemas
from tailrace_tensors.extend import Record, ops


@functools.cache
def _settings(name: str) -> tuple[str, ...]:
    schema = schemas.find(name)
    assert schema is not None
    return tuple(key for key, attr in schema.attrs.items() if attr.kind != "type")


def sibling(op: Record, name: str, *inputs: Any) -> Any:
    """Run the op `name` with the attributes that it shares with `op`. Types follow the inputs."""
    attrs = {key: op.attrs[key] for key in _settings(name) if key in op.attrs}
    return getattr(ops, name)(*inputs, **attrs)
