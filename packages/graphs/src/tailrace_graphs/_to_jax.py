"""`tf.experimental.to_jax`: a function as pure JAX code, with its variables as parameters.

JAX differentiates it by TensorFlow's rules, through `custom_vjp`. So custom gradients,
`stop_gradient` and loops hold as they did, to any order.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_gradients.extend import dense, filled
from tailrace_graphs._building import shapes
from tailrace_graphs._building.calls import backprop_graph, call, takes_gradient
from tailrace_graphs._building.function_graphs import trace
from tailrace_graphs._building.functions import Function
from tailrace_graphs._compiler.builder import Builder, Edge
from tailrace_graphs._compiler.lowering import inline
from tailrace_graphs._compiler.pure import PureProgram, require_narrow
from tailrace_tensors import Tensor, TensorSpec, Variable, extend, nest
from tailrace_tensors.extend import Cell, Resources, context, jax, jnp, ops, unwrap

_MAX_TRACES = 64
_WIDE_DATA = {dtypes.float64, dtypes.complex128, dtypes.uint64}


def _like(tensors: Sequence[Any]) -> list[tuple[Any, Any]]:
    return [(x.dtype, shapes.common([shapes.of_value(x)])) for x in tensors]


def _carries_gradient(x: Any) -> bool:
    return (x.known.held[0][1] if x.dtype is dtypes.resource else x.dtype).is_floating


def _gradient_function(function: Function, count: int) -> Function:
    """From the inputs and the outputs' gradients to the inputs'. It runs `function` again."""
    own = function.inputs[:count]

    def body(*tensors: Any) -> list[Any]:
        inputs = tensors[:count]
        targets: list[Any] = list(filter(takes_gradient, call(function, inputs)))
        sources = list(filter(_carries_gradient, inputs))
        return list(map(dense, filled(sources, backprop_graph(targets, tensors[count:], sources))))

    return trace(f"gradient_of_{function.label}", body, _like([*own, *_seeded(function.outputs)]))


def _seeded(outputs: Sequence[Any], values: Sequence[Any] | None = None) -> list[Any]:
    return list(itertools.compress(values or outputs, map(takes_gradient, outputs)))


def _as_jax(function: Function, may_write: bool) -> Callable[..., list[Any]]:
    """A flat function over arrays. In place of a handle it takes the variable's value."""
    own = function.inputs[: len(function.inputs) - len(function.captured)]
    builder = Builder(function.library(), Resources())
    parameters = [builder.value(x.dtype) for x in own]
    edges = [*parameters, *(builder.value(x.dtype, unwrap(x)) for x in function.captured)]
    builder.finish("", inline(builder, function.name, [Edge(v) for v in edges], "", ()))
    program = PureProgram(function.label, builder, parameters)

    def run(*arrays: Any) -> list[Any]:
        values = [
            Cell("", x.known.held[0][1], array.shape, array)
            if x.dtype is dtypes.resource
            else array
            for x, array in zip(own, arrays)
        ]
        results = program(values)
        if not may_write and any(value.version for value in values if type(value) is Cell):
            raise ValueError(
                f"{function.label} assigns to variables. With mutable=True, to_jax gives a "
                "function that also returns their new values."
            )
        return list(map(jnp.asarray, results))

    @functools.cache
    def gradient() -> Callable[..., list[Any]]:
        with context.using(None):
            return _as_jax(_gradient_function(function, len(own)), may_write)

    def pull_back(arrays: Sequence[Any], cotangents: Sequence[Any]) -> tuple[Any, ...]:
        found = iter(gradient()(*arrays, *_seeded(function.outputs, cotangents)))
        return tuple(next(found) if _carries_gradient(x) else None for x in own)

    differentiable = jax.custom_vjp(run)
    differentiable.defvjp(lambda *arrays: (differentiable(*arrays), arrays), pull_back)
    return differentiable


def _is_array(leaf: Any) -> bool:
    return isinstance(leaf, (np.ndarray, np.generic, jax.Array, Tensor))


class _Converted:
    """`apply(params, *args, **kwargs)`, which traces once for each kind of arguments."""

    def __init__(self, function: Any, variables: dict[str, Variable], mutable: bool) -> None:
        self._function, self._variables, self._mutable = function, variables, mutable
        self._name = getattr(function, "__name__", None) or getattr(function, "name", "function")
        self._traced = functools.lru_cache(_MAX_TRACES)(self._trace)

    def __call__(self, params: dict[str, Any], /, *args: Any, **kwargs: Any) -> Any:
        if params.keys() != self._variables.keys():
            odd = sorted(params.keys() ^ self._variables.keys())
            raise ValueError(f"params must have the keys that to_jax gave, but differs in {odd}.")
        named, tree = jax.tree.flatten_with_path((args, kwargs))
        arrays, kinds = [], list[Any]()
        for path, leaf in named:
            if _is_array(leaf):
                leaf = leaf.numpy() if isinstance(leaf, Tensor) else leaf
                require_narrow(f"The argument {jax.tree_util.keystr(path[1:])}", leaf)
                arrays.append(leaf)
                leaf = TensorSpec(leaf.shape, leaf.dtype)
            kinds.append((type(leaf), leaf))
        run, structure = self._traced(tree, tuple(kinds), jax.config.jax_enable_x64)
        flat = run(*arrays, *(params[name] for name in self._variables))
        count = len(flat) - len(self._variables) * self._mutable
        results = iter(flat)
        outputs = nest.map_structure(lambda leaf: leaf and next(results), structure)
        return (outputs, dict(zip(self._variables, flat[count:]))) if self._mutable else outputs

    def _trace(self, tree: Any, kinds: Sequence[Any], is_wide: bool) -> tuple[Any, Any]:
        leaves = [leaf for _, leaf in kinds]
        specs = [leaf for leaf in leaves if isinstance(leaf, TensorSpec)]
        variables, structure = list(self._variables.values()), []

        def body(*tensors: Any) -> list[Any]:
            given = iter(tensors)
            args, kwargs = tree.unflatten(
                [next(given) if isinstance(leaf, TensorSpec) else leaf for leaf in leaves]
            )
            if not is_wide:
                args, kwargs = _widened(self._function, args, kwargs)
            result = self._function(*args, **kwargs)
            structure.append(nest.map_structure(lambda y: None if y is None else True, result))
            return [y for y in nest.flatten(result) if y is not None] + variables * self._mutable

        with context.using(None):
            like = [(spec.dtype, extend.Partial(tuple(spec.shape))) for spec in specs]
            function = _with_handles_as_arguments(trace(self._name, body, like), variables)
        return jax.jit(_as_jax(function, self._mutable)), structure[0]


def _with_handles_as_arguments(function: Function, variables: Sequence[Variable]) -> Function:
    count = len(function.inputs) - len(function.captured)
    handles = [variable.handle for variable in variables]
    if strays := [v.name for v in function.variables if not any(v.handle is h for h in handles)]:
        raise ValueError(
            f"For these arguments {function.label} uses variables that are not among its "
            f"parameters: {', '.join(strays)}. Give to_jax such arguments as its example."
        )

    def body(*tensors: Any) -> list[Any]:
        stand_ins = dict(zip(map(id, handles), tensors[count:]))
        captured = [stand_ins.get(id(x), x) for x in function.captured]
        return call(function.but(captured=captured, variables=()), tensors[:count])

    result = trace(function.label, body, _like([*function.inputs[:count], *handles]))
    if written := [x for x in result.captured if x.dtype is dtypes.resource]:
        raise ValueError(f"{function.label} uses {unwrap(written[0])!r}, which is no parameter.")
    return result


def _traces(function: Any) -> list[Any]:
    if hasattr(function, "structured_input_signature"):
        return [function]
    return function._list_all_concrete_functions()


def _declared(traced: Any) -> list[tuple[Any, Any]]:
    """What a trace takes at each path into `(args, kwargs)`, by position and by either name."""
    args, kwargs = traced.structured_input_signature
    flat = dict(zip(traced._keywords, traced._input_specs))
    named = dict(zip(traced._signature().parameters if traced._signature else (), args))
    return list(jax.tree.leaves_with_path((args or tuple(flat.values()), flat | named | kwargs)))


def _widened(function: Any, args: Any, kwargs: Any) -> Any:
    """JAX has narrowed the int64 arguments already, so cast those back that a trace declares."""
    declared = [pair for traced in _traces(function) for pair in _declared(traced)]

    def widen(path: Any, x: Any) -> Any:
        wanted = {spec.dtype for at, spec in declared if at == path and type(spec) is TensorSpec}
        if not isinstance(x, Tensor) or x.dtype in wanted:
            return x
        if wide := wanted & _WIDE_DATA:
            raise TypeError(
                f"The argument {jax.tree_util.keystr(path[1:])} is 64-bit data, of "
                f"{wide.pop().name}. Turn on jax_enable_x64."
            )
        is_narrowed = x.dtype is dtypes.int32 and dtypes.int64 in wanted
        return ops.Cast(x, DstT=dtypes.int64) if is_narrowed else x

    return jax.tree.map_with_path(widen, (args, kwargs))


def _captured_variables(traced: Any) -> list[Variable]:
    """Those that a trace reads, and those that it only writes."""
    read = {id(variable.handle): variable for variable in traced.variables}
    cells = (x for x in traced.captured_inputs if isinstance(unwrap(x), Cell))
    return [
        read[id(x)] if id(x) in read else extend.variable_of(unwrap(x), False, x) for x in cells
    ]


def to_jax(function: Any, *example: Any, mutable: bool = False) -> tuple[Any, dict[str, Any]]:
    """A `tf.function` or a signature as a pure JAX function, and its parameters.

    `apply, params = to_jax(f)` makes `apply(params, *args, **kwargs)` give what `f` gives, as JAX
    arrays. `jax.jit`, `jax.grad` and `jax.vmap` accept it. Every op must be one that XLA can run.

    Args:
        example: arguments or specs to trace `function` with, if it has no trace or signature yet.
        mutable: `apply` may assign to variables, and returns its result and the new `params`.
    """
    if not hasattr(function, "get_concrete_function") and not hasattr(function, "captured_inputs"):
        raise TypeError(f"Expected a tf.function or a signature, but got {function!r:.60}.")
    with context.using(None):
        if example:
            function.get_concrete_function(*example)
        if not (traces := _traces(function)):
            raise ValueError(
                "The function has never been traced, so its variables are not known. Give it an "
                "input_signature, or give to_jax example arguments."
            )
        found = {id(v.handle): v for traced in traces for v in _captured_variables(traced)}
        variables: dict[str, Variable] = {}
        for variable in found.values():
            name = variable.name.removesuffix(":0")
            names = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(1)))
            variables[next(name for name in names if name not in variables)] = variable
        params = {name: variable.numpy() for name, variable in variables.items()}
    for name, value in params.items():
        require_narrow(f"The variable {name!r}", value)
    return _Converted(function, variables, mutable), jax.tree.map(jnp.asarray, params)
