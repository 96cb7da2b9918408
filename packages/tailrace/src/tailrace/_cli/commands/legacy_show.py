"""`tailrace show --dir`: the layout of saved_model_cli, which people's scripts read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tailrace._cli.models import Model
from tailrace_formats import dtypes, protos, shape_from_proto

_GIVEN = "The given SavedModel"


def lines(model: Model, signature: str | None, everything: bool, list_ops: bool) -> Iterator[str]:
    """The tag sets, or one's signatures, or one signature, as the flags narrow it down."""
    if everything:
        yield from _everything(model)
    elif model.given_tags is None and not (signature or list_ops):
        yield f"{_GIVEN} contains the following tag-sets:"
        yield from (repr(", ".join(tags)) for tags in model.tag_sets)
    else:
        found = model.meta_graph.signature_def
        if list_ops:
            yield _ops(model.meta_graph)
        if signature:
            name = signature if signature in found else model.signature_name(signature)
            yield from _signature(found[name])
        else:
            yield f"{_GIVEN} MetaGraphDef contains SignatureDefs with the following keys:"
            yield from (f'SignatureDef key: "{name}"' for name in sorted(found))


def _everything(model: Model) -> Iterator[str]:
    graphs = model.saved_model.meta_graphs
    for graph in graphs:
        named = ", ".join(graph.meta_info_def.tags)
        yield from (
            "",
            f"MetaGraphDef with tag-set: '{named}' contains the following SignatureDefs:",
        )
        for name, signature in sorted(graph.signature_def.items()):
            yield from ("", f"signature_def['{name}']:")
            yield from (f"  {line}" for line in _signature(signature))
        yield _ops(graph)
    if graphs[0].object_graph_def.nodes:
        yield from ("", "Concrete Functions:")
        yield from list(_functions(graphs[0].object_graph_def))[1:]


def _ops(meta_graph: Any) -> str:
    graph = meta_graph.graph_def
    functions = {function.signature.name: function.node_def for function in graph.library.function}
    ops = {node.op for nodes in (graph.node, *functions.values()) for node in nodes}
    listed = ", ".join(map(repr, sorted(ops - functions.keys())))
    tags = list(meta_graph.meta_info_def.tags)
    return f"The MetaGraph with tag set {tags} contains the following ops: {{{listed}}}"


def _signature(signature: Any) -> Iterator[str]:
    types = protos.TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number
    for side in ("input", "output"):
        yield f"{_GIVEN} SignatureDef contains the following {side}(s):"
        for name, info in sorted(getattr(signature, f"{side}s").items()):
            sizes = ", ".join(str(dim.size) for dim in info.tensor_shape.dim)
            shape = "unknown_rank" if info.tensor_shape.unknown_rank else f"({sizes})"
            yield f"  {side}s['{name}'] tensor_info:"
            yield f"      dtype: {types[info.dtype].name}"
            yield f"      shape: {shape}"
            yield f"      name: {info.name}"
    yield f"Method name is: {signature.method_name}"


def _functions(objects: Any) -> Iterator[str]:
    for child in sorted(objects.nodes[0].children, key=lambda child: child.local_name):
        node = objects.nodes[child.node_id]
        traces = [
            *node.function.concrete_functions,
            node.bare_concrete_function.concrete_function_name,
        ]
        if node.WhichOneof("kind") not in ("function", "bare_concrete_function"):
            continue
        yield from ("", f"  Function Name: '{child.local_name}'")
        for number, trace in enumerate(sorted(filter(None, traces)), 1):
            taken = objects.concrete_functions[trace].canonicalized_input_signature
            positional, named = taken.tuple_value.values
            if positional.tuple_value.values:
                yield from (f"    Option #{number}", "      Callable with:")
            for index, value in enumerate(positional.tuple_value.values, 1):
                yield f"        Argument #{index}"
                yield from (f"          {line}" for line in _argument(value))
            for index, name in enumerate(sorted(named.dict_value.fields), 1):
                yield f"        Named Argument #{index}"
                yield f"          {name}"


def _argument(value: Any) -> list[str]:
    kind = (value.WhichOneof("kind") or "none_value").removesuffix("_value")
    if kind == "tensor_spec":
        return [f"{value.tensor_spec_value.name or None}: {_python(value)}"]
    names = {"none": "NoneType", "int64": "int", "float64": "float", "string": "str"}
    return [f"DType: {names.get(kind, kind)}", f"Value: {_python(value)}"]


def _python(value: Any) -> str:
    """A `StructuredValue` in Python's notation."""
    kind = value.WhichOneof("kind") or "none_value"
    held = getattr(value, kind)
    if kind == "tensor_spec_value":
        shape = shape_from_proto(held.shape)
        return (
            f"TensorSpec(shape={'<unknown>' if shape is None else shape}, "
            f"dtype={dtypes.from_enum(held.dtype)!r}, name={held.name or None!r})"
        )
    if kind in ("list_value", "tuple_value"):
        return f"[{', '.join(map(_python, held.values))}]"
    if kind == "dict_value":
        return f"{{{', '.join(f'{k!r}: {_python(v)}' for k, v in sorted(held.fields.items()))}}}"
    if isinstance(held, int | float | str):
        return repr(held)
    return "None" if kind == "none_value" else f"<{kind.removesuffix('_value')}>"
