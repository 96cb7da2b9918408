"""Kernels that users write, for custom ops and for those of TensorFlow's that tailrace lacks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from tailrace_formats import schemas
from tailrace_tensors._runtime import registry

__all__ = ["register_kernel"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def register_kernel(
    op: str,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    attrs: Mapping[str, str] | None = None,
    compilable: bool = False,
    static: Sequence[str] = (),
    stateful: bool = False,
) -> Callable[[_Function], _Function]:
    """A decorator that makes `f(xp, *inputs, **attrs)` the kernel of an op, in graphs and raw_ops.

    Args:
        op: the op's name. If TensorFlow defines it, leave out `inputs`, `outputs` and `attrs`.
        inputs: each as "name: type", where the type is a dtype or an attribute, or "name: N * T".
        outputs: the same.
        attrs: each attribute's kind, such as "int", "type" or "list(string)". Its default is that
            of the function's keyword-only parameter of the same name.
        compilable: the function also works with `jax.numpy` as `xp`, and so can be fused.
        static: the inputs that stay NumPy arrays when compiling, because they decide shapes.
        stateful: it has effects or depends on state, so it runs every time, and in order.
    """

    def decorate(function: _Function) -> _Function:
        if op in registry.built_in():
            raise ValueError(f"{op} already has a kernel.")
        if inputs or outputs or attrs or not schemas.find(op):
            schemas.define(
                op, inputs, outputs, attrs or {}, function.__kwdefaults__ or {}, stateful
            )
        effect = registry.Effect.WRITES if stateful else registry.Effect.NONE
        register = registry.kernel if compilable and not stateful else registry.host_kernel
        return register(op, static=tuple(static), effect=effect)(function)

    return decorate
