"""TensorFlow's models and programs, without TensorFlow: `import tailrace as tf`.

Importing this package loads nothing else. Each name is fetched when it is first used.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from tailrace._alias import install_as_tensorflow as install_as_tensorflow

_SUBMODULES = frozenset({"compat", "dtypes", "errors", "nest", "raw_ops", "saved_model", "train"})

if TYPE_CHECKING:
    from tailrace import compat as compat
    from tailrace import dtypes as dtypes
    from tailrace import errors as errors
    from tailrace import nest as nest
    from tailrace import raw_ops as raw_ops
    from tailrace import saved_model as saved_model
    from tailrace import train as train
    from tailrace._top_level import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return importlib.import_module(f"tailrace.{name}")
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("tailrace")
        if name == "__all__":
            return __dir__()
        if (
            name.startswith("_")
            or name not in (top := importlib.import_module("tailrace._top_level")).__all__
        ):
            raise AttributeError(f"module 'tailrace' has no attribute {name!r}")
        globals()[name] = value = getattr(top, name)
        return value

    def __dir__() -> list[str]:
        top = importlib.import_module("tailrace._top_level")
        return sorted({*top.__all__, *_SUBMODULES, "install_as_tensorflow"})
