"""`tailrace doctor`: the devices of this machine, and how well a sandbox is protected on it."""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator
from typing import Any

from tailrace._cli.outputs.terminal import Line
from tailrace_sandbox import physical_cores, protections
from tailrace_tensors.extend import cpu_kernels, jax


def examine() -> dict[str, Any]:
    """All that the command prints."""
    return {
        "system": f"{platform.system()} {platform.release()} on {platform.machine()}",
        "python": platform.python_version(),
        "jax": jax.version.__version__,
        "devices": [f"{d.platform.upper()}:{d.id} ({d.device_kind})" for d in jax.devices()],
        "cpu_kernels": cpu_kernels() and cpu_kernels().instruction_set(),
        "cores": list(map(sorted, physical_cores())) if sys.platform == "linux" else None,
        "protections": [item._asdict() for item in protections()],
    }


def lines(report: dict[str, Any]) -> Iterator[Line]:
    """The report, for a person."""
    yield [(f"{report['system']}, Python {report['python']}, JAX {report['jax']}", "")]
    yield [("Devices  ", "bold"), (", ".join(report["devices"]), "")]
    yield [("CPU kernels  ", "bold"), (report["cpu_kernels"] or "not in use", "")]
    if report["cores"]:
        groups = " ".join("+".join(map(str, core)) for core in report["cores"])
        yield [("CPUs, by physical core  ", "bold"), (groups, "")]
    yield [("Protections of a sandbox", "bold")]
    for item in report["protections"]:
        state = ("  on ", "green") if item["in_force"] else ("  off", "red")
        yield [state, (f"  {item['name']:18} {item['detail']}", "")]
