"""TensorFlow's models and programs, without TensorFlow: `import tailrace as tf`.

Importing this package loads nothing else. Each name is fetched when it is first used.
"""

from __future__ import annotations

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

from tailrace._alias import install_as_tensorflow as install_as_tensorflow

if TYPE_CHECKING:
    from tailrace._top_level import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("tailrace")
        if name == "__all__":
            return __dir__()
        is_public = name.isidentifier() and not name.startswith("_")
        if is_public and not importlib.util.find_spec(f"tailrace.{name}"):
            top = importlib.import_module("tailrace._top_level")
            if name in top.__all__:
                return globals().setdefault(name, getattr(top, name))
        return importlib.import_module("tailrace._names").fallback(__name__)(name)

    def __dir__() -> list[str]:
        return [*importlib.import_module("tailrace._top_level").__all__, "install_as_tensorflow"]
