"""A worker's life. It confines itself first, and only then imports what reads a model."""

from __future__ import annotations

import os
import resource
from typing import Any

from tailrace_sandbox._confinement import confine, process

_MAX_DESCRIPTORS = 256


def main(settings: dict[str, Any]) -> None:
    """With no model, it only tells what is in force."""
    os.sched_setaffinity(0, settings["cpus"])
    process.lower_limit(resource.RLIMIT_NOFILE, _MAX_DESCRIPTORS)
    process.die_with(settings["parent"])
    with open("/proc/self/status", "rb", 0) as status:
        readable = [*settings["runtime"], *filter(None, [settings["model"]])]
        outcomes = confine(readable, os.getcwd(), settings["devices"], settings["without"])

        from tailrace_sandbox import _serving

        (_serving.serve if settings["model"] else _serving.examine)(settings, outcomes, status)
