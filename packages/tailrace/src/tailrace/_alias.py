"""Making `import tensorflow` give tailrace, for code that cannot be edited."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_KERAS = "keras._tf_keras.keras"  # Keras, with the older names that only `tf.keras` has.


def _module(path: str) -> ModuleType:
    """The one that has this path within `tensorflow`."""
    from tailrace import _private

    _private.install()
    if path.partition(".")[0] == "keras":
        return importlib.import_module(_KERAS + path.removeprefix("keras"))
    return _private.module(path) or importlib.import_module(f"tailrace.{path}".rstrip("."))


class _Alias:
    """Finds and loads `tensorflow.x` as the very module that `tailrace.x` is."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "tensorflow":
            return None
        try:
            module = _module(name.partition(".")[2])
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith(("tailrace.", _KERAS)):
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


def keras() -> ModuleType:
    """`tf.keras`. Keras imports `tensorflow`, so asking for it makes tailrace take that name."""
    if importlib.util.find_spec("keras") is None:
        raise AttributeError("tf.keras needs Keras 3: install tailrace's extra 'keras'.")
    install_as_tensorflow()
    return _module("keras")
