"""Diagonals of matrices. Each of the ops' three versions is differentiated with the newest."""

from __future__ import annotations

from typing import Any

import tailrace_tensors as tf
from tailrace_gradients._registry import gradient
from tailrace_tensors.extend import ops

# The V2 ops pack short diagonals to the left, yet TensorFlow differentiates them as if by this.
_ALIGN = "RIGHT_LEFT"


@gradient("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def embed(g: Any, diagonal: Any, k: Any = 0, *_: Any, align: str = _ALIGN) -> Any:
    return ops.MatrixDiagPartV3(g, k, tf.zeros([], g.dtype), align=align)


@gradient("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def extract(g: Any, x: Any, k: Any = 0, *_: Any, align: str = _ALIGN) -> Any:
    return ops.MatrixSetDiagV3(ops.ZerosLike(x), g, k, align=align)


@gradient("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def replace(g: Any, x: Any, diagonal: Any, k: Any = 0, *, align: str = _ALIGN) -> Any:
    taken = embed(g, diagonal, k, align=align)
    return lambda: ops.MatrixSetDiagV3(g, ops.ZerosLike(taken), k, align=align), taken
