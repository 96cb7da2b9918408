"""TF Serving's protocol buffers by name: `messages.PredictRequest`, and so on."""

from __future__ import annotations

from importlib import resources
from typing import Any

from tailrace_formats import protos

protos.add_table((resources.files(__package__) / "protos.json").read_bytes())


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, getattr(protos, f"serving.{name}"))
