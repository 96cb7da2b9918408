"""`tf.sysconfig`: what this installation can run on."""

from __future__ import annotations

import importlib.util
from typing import Any

__all__ = ["get_build_info"]


def get_build_info() -> dict[str, Any]:
    """Which of JAX's plugins for GPUs are installed. Nothing of tailrace is built against one."""

    def has(*plugins: str) -> bool:
        return any(importlib.util.find_spec(f"jax_{plugin}_plugin") for plugin in plugins)

    return {
        "is_cuda_build": has("cuda12", "cuda13"),
        "is_rocm_build": has("rocm60", "rocm7"),
        "is_tensorrt_build": False,
    }
