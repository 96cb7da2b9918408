"""Where the code that runs a model lies, and how a worker is started on it."""

from __future__ import annotations

import functools
import importlib.util
import json
import os
import sys
import sysconfig
from typing import Any

from tailrace_base.errors import FailedPreconditionError

_OWN = "sandbox base filesystems formats tensors gradients graphs"
_PACKAGES = [*(f"tailrace_{name}" for name in _OWN.split()), "numpy", "jax"]
_OPTIONAL = ["tailrace_cpu", "tailrace_data", "tailrace_serving"]
_SYSTEM = [
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"),
    *("/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
]
_OF_DEVICES = ["/proc/self", "/proc/driver/nvidia", "/proc/devices", "/sys", "/usr/local"]
_KEPT_VARIABLES = ("TAILRACE_COMPILE", "TAILRACE_CPU_KERNELS", "LD_LIBRARY_PATH")
_START = """import json, sys
sys.path += (settings := json.loads(sys.argv[1]))["packages"]
from tailrace_sandbox._worker import main
main(settings)"""


@functools.cache
def _package_folders() -> list[str]:
    """Not all of `sys.path`, which may have the program's own folder, and its secrets."""
    folders = []
    for name in _PACKAGES:
        if not (spec := importlib.util.find_spec(name)) or not spec.origin:
            raise FailedPreconditionError(
                f"A sandbox needs {name}. Install the extra 'run' of tailrace-security-sandbox."
            )
        folders.append(os.path.dirname(os.path.dirname(spec.origin)))
    for spec in map(importlib.util.find_spec, _OPTIONAL):
        folders += [os.path.dirname(os.path.dirname(spec.origin))] if spec and spec.origin else []
    return list(dict.fromkeys(folders))


def command(settings: dict[str, Any]) -> list[str]:
    """What starts a worker. To `settings` it adds the folders that the worker may read."""
    python = [sysconfig.get_path(key) for key in ("stdlib", "platstdlib", "purelib", "platlib")]
    libraries = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    readable = [*_package_folders(), *python, *libraries, *_SYSTEM]
    readable += _OF_DEVICES if settings["devices"] else []
    more = {"packages": _package_folders(), "runtime": readable, "parent": os.getpid()}
    return [sys.executable, "-I", "-B", "-X", "utf8", "-c", _START, json.dumps(settings | more)]


def environment(scratch: str, has_device: bool) -> dict[str, str]:
    """A worker's variables. It shares no compiled code, and keeps its own in memory."""
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    return kept | {
        "HOME": scratch,
        "TAILRACE_CACHE_DIR": "off",
        "TMPDIR": scratch,
        "JAX_PLATFORMS": "cuda" if has_device else "cpu",
    }
