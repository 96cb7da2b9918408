"""TF Serving's protocol buffers by name: `messages.PredictRequest`, and so on."""

from __future__ import annotations

from importlib import resources
from typing import Any

from tailrace_base.errors import DataLossError, InvalidArgumentError
from tailrace_formats import protos

protos.add_table((resources.files(__package__) / "protos.json").read_bytes())


def request(kind: Any, body: bytes) -> Any:
    """A client's message. If it is malformed, that is the client's fault."""
    try:
        return protos.parse(kind, body, "The request")
    except DataLossError:
        raise InvalidArgumentError("The request is no whole message of this method.") from None


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, getattr(protos, f"serving.{name}"))
