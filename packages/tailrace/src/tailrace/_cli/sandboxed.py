"""`tailrace run --sandbox`: the same call, of a model that this process never reads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import typer

import tailrace_sandbox
from tailrace._cli.calls import Call
from tailrace._cli.models import chosen_signature, listed
from tailrace._cli.ports import Port
from tailrace_base.errors import NotFoundError


def open_model(
    path: str,
    tags: str | None,
    limits: Mapping[str, Any],
    allow_ops: list[str] | None,
    without: list[str] | None,
) -> tailrace_sandbox.Sandbox:
    """The sandbox that the flags describe."""
    try:
        return tailrace_sandbox.Sandbox(
            path,
            tailrace_sandbox.Limits(**limits),
            tags=listed(tags),
            allow_ops=listed(*allow_ops or []) or (),
            without=listed(*without or []) or (),
        )
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def call_of(sandbox: tailrace_sandbox.Sandbox, signature: str | None) -> Call:
    """One of a sandbox's signatures."""
    if not sandbox.signatures:
        raise NotFoundError("The model has no signatures, and a sandbox runs nothing else.")
    name = chosen_signature(signature, list(sandbox.signatures))
    inputs, outputs = sandbox.signatures[name]
    return Call(
        {key: Port(*spec) for key, spec in inputs.items()},
        {key: spec.shape for key, spec in outputs.items()},
        lambda arrays: sandbox.run(arrays, name),
    )
