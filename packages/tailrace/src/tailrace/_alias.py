"""Making `import tensorflow` give tailrace, for code that cannot be edited."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class _Alias:
    """Finds and loads `tensorflow.x` as the very module that `tailrace.x` is."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "tensorflow":
            return None
        try:
            module = importlib.import_module(name.replace("tensorflow", "tailrace", 1))
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith("tailrace."):
                raise
            raise ModuleNotFoundError(
                f"tailrace stands in for tensorflow, and has no {name}.", name=name
            ) from None
        return ModuleSpec(name, self, loader_state=module)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, stand_in: ModuleType) -> None:
        assert stand_in.__spec__ is not None
        sys.modules[stand_in.__name__] = stand_in.__spec__.loader_state


def install_as_tensorflow() -> None:
    """From now on, in this process, `import tensorflow` gives tailrace.

    Raises RuntimeError if a real TensorFlow has been imported already.
    """
    if sys.modules.get("tensorflow") not in (None, sys.modules["tailrace"]):
        raise RuntimeError(
            "TensorFlow is already imported, so tailrace cannot take its name. Call "
            "tailrace.install_as_tensorflow() before the first `import tensorflow`."
        )
    if not any(isinstance(finder, _Alias) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Alias())
