"""TensorFlow's models and programs, without TensorFlow: `import tailrace as tf`.

Importing this package loads nothing else. Each name is fetched when it is first used.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from tailrace import _alias, _names
from tailrace._alias import install_as_tensorflow as install_as_tensorflow

if TYPE_CHECKING:
    from tailrace._top_level import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("tailrace")
        if name == "keras":
            return globals().setdefault(name, _alias.keras())
        if name in ("initializers", "losses", "metrics", "optimizers"):
            return globals().setdefault(name, getattr(_alias.keras(), name))
        if name == "__all__":
            return __dir__()
        module, own_name = _names.top_level().get(name, (__name__, name))
        if module == __name__:
            return _names.fallback(__name__)(name)
        return globals().setdefault(name, getattr(importlib.import_module(module), own_name))

    def __dir__() -> list[str]:
        return [*_names.top_level(), "install_as_tensorflow"]
