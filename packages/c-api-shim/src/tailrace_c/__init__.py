"""Where this environment's libtensorflow and its headers are."""

import importlib.metadata
from pathlib import Path

__all__ = ["include_dir", "library_dir"]


def library_dir() -> Path:
    """The folder of libtensorflow.so.2. Within it are pkgconfig/ and cmake/."""
    for file in importlib.metadata.files("tailrace-c-api-shim") or ():
        if file.name == "libtensorflow.so.2":
            return Path(file.locate()).resolve().parent
    raise FileNotFoundError(
        "tailrace-c-api-shim was built without libtensorflow. Install it again on Linux, with a C "
        "compiler at hand."
    )


def include_dir() -> Path:
    """The folder that holds tensorflow/c/c_api.h."""
    return library_dir().with_name("include")
