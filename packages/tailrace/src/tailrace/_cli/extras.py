"""The libraries that only some flags need."""

import importlib.util


def require(extra: str, module: str, purpose: str) -> None:
    """Say what to install, unless `module` is there. It is not imported."""
    if importlib.util.find_spec(module) is None:
        raise OSError(
            f"{purpose} needs {module}, which is missing: install tailrace's extra {extra!r}, as "
            f"with `pip install '.[{extra}]'` in a clone."
        )
