"""XlaCallModule: a StableHLO program inside a graph, as jax2tf and Keras on JAX export it.

The stored module may have dynamic shapes. It is wrapped in a function of the shapes at hand, which
refines it, and then takes the place of the code in a `jax.export` stub of the same signature.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError, UnimplementedError
from tailrace_formats import DType
from tailrace_tensors._runtime import Array, Namespace, jax, jnp, require, xla_kernel

_TOKEN = "!stablehlo.token"
_Shapes = tuple[tuple[tuple[int, ...], Any], ...]


def _wrapper(takes: list[str], gives: list[str], given: list[str], platform: int | None) -> str:
    """A `main` of the types `given`, which calls the stored one with whatever else it takes."""
    lines = []
    for index, kind in enumerate(takes):
        if (position := index - len(takes) + len(given)) >= 0:
            lines.append(
                f"%in{index} = stablehlo.convert %arg{position} : ({given[position]}) -> {kind}"
            )
        elif kind == _TOKEN:
            lines.append(f"%in{index} = stablehlo.create_token : {_TOKEN}")
        else:
            require(
                platform is not None, f"the module takes {len(takes)} inputs, but has {len(given)}."
            )
            lines.append(f"%in{index} = stablehlo.constant dense<{platform}> : {kind}")
    kept = {f"%out#{index}": kind for index, kind in enumerate(gives) if kind != _TOKEN}
    parameters = ", ".join(f"%arg{index}: {kind}" for index, kind in enumerate(given))
    inputs = ", ".join(f"%in{index}" for index in range(len(takes)))
    return f"""
        func.func public @main({parameters}) -> ({", ".join(kept.values())}) {{
            {" ".join(lines)}
            %out:{len(gives)} = func.call @stored_main({inputs})
                : ({", ".join(takes)}) -> ({", ".join(gives)})
            func.return {", ".join(kept)} : {", ".join(kept.values())}
        }}
        func.func private @stored_main({", ".join(takes)}) -> ({", ".join(gives)})
    """


@functools.lru_cache(maxsize=64)
def _specialize(
    stored: str, platforms: tuple[str, ...], shapes: _Shapes, types: tuple[DType, ...]
) -> Any:
    from jax.extend import mlir
    from jax.interpreters.mlir import dtype_to_ir_type, ir, make_ir_context, module_to_bytecode
    from jaxlib.mlir.dialects import stablehlo

    here = jax.export.default_export_platform()
    # A module that was made for another device is tried anyway: most hold nothing special to one.
    platform = platforms.index(here.upper()) if here.upper() in platforms else 0
    with make_ir_context() as context, ir.Location.unknown():
        module = stablehlo.deserialize_portable_artifact(
            context, stored.encode(errors="surrogateescape")
        )
        main: Any = ir.SymbolTable(module.operation)["main"]
        main.attributes["sym_name"] = ir.StringAttr.get("stored_main")
        main.attributes["sym_visibility"] = ir.StringAttr.get("private")
        given = [
            str(ir.RankedTensorType.get(shape, dtype_to_ir_type(dtype))) for shape, dtype in shapes
        ]
        takes, gives = (list(map(str, side)) for side in (main.type.inputs, main.type.results))
        require(
            len(takes) >= len(given), f"the module takes {len(takes)} inputs, but has {len(given)}."
        )
        wrapper = ir.Module.parse(
            _wrapper(takes, gives, given, platform if len(platforms) > 1 else None)
        )
        module.body.append(wrapper.body.operations[0])
        refined = ir.Module.parse(
            mlir.refine_polymorphic_shapes(module_to_bytecode(module), enable_shardy=True)
        )
        main = ir.SymbolTable(refined.operation)["main"]
        results = [ir.RankedTensorType(result).shape for result in main.type.results]
        code = mlir.serialize_portable_artifact(
            module_to_bytecode(refined), stablehlo.get_current_version(), True
        )

    def stub(*_: Array) -> list[Array]:
        return [jnp.zeros(shape, dtype.np) for shape, dtype in zip(results, types, strict=True)]

    exported = jax.export.export(jax.jit(stub))(*(jax.ShapeDtypeStruct(*pair) for pair in shapes))
    # Without clearing `_get_vjp`, the gradient would silently be the stub's.
    return dataclasses.replace(
        exported,
        mlir_module_serialized=code,
        module_kept_var_idx=tuple(range(len(shapes))),
        _get_vjp=None,
    )


@xla_kernel("XlaCallModule")
def call_module(
    xp: Namespace,
    args: Sequence[Array],
    *,
    module: str,
    platforms: tuple[str, ...],
    Tout: tuple[DType, ...],
    function_list: tuple[Any, ...],
    dim_args_spec: tuple[str, ...],
) -> list[Array]:
    require(
        not function_list, "the module calls back into TensorFlow functions.", UnimplementedError
    )
    require(
        not dim_args_spec,
        "the module predates StableHLO's stable format. Export it again.",
        UnimplementedError,
    )
    if not Tout:
        return []
    from jax.interpreters.mlir import ir

    try:
        return _specialize(module, platforms, tuple((x.shape, x.dtype) for x in args), Tout).call(
            *args
        )
    except (ir.MLIRError, jax.errors.JaxRuntimeError, KeyError) as error:
        shapes = [list(x.shape) for x in args]
        raise InvalidArgumentError(
            f"the module cannot take inputs of shapes {shapes}: {error!s:.600}"
        ) from None
