"""The ops that call a Python function of this process, which runs eagerly and unrecorded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tailrace_formats import DType
from tailrace_tensors._context import context
from tailrace_tensors._runtime import Effect, Namespace, host_kernel, require
from tailrace_tensors._runtime.callbacks import Callback
from tailrace_tensors._values.tensors import unwrap, wrap


@host_kernel("PyFuncStateless")
@host_kernel("PyFunc", "EagerPyFunc", effect=Effect.WRITES)
def call_python(
    xp: Namespace, inputs: list[Any], *, token: str, Tin: Sequence[DType], Tout: Sequence[DType]
) -> list[Any]:
    with context.using(None):
        results = Callback.named(token).function(list(map(wrap, inputs, Tin)))
    got, wanted = [y.dtype.name for y in results], [dtype.name for dtype in Tout]
    require(got == wanted, f"the function must give the dtypes {wanted}, but gave {got}.")
    return list(map(unwrap, results))
