"""Small models made from protos, including ones that no exporter would write."""

import numpy as np

from tailrace_formats import dtypes, make_tensor_proto, protos
from tailrace_sandbox._scanner import scan

STRING = dtypes.string.as_datatype_enum


def func(name, **attrs):
    return protos.AttrValue(func={"name": name, "attr": {k: attr(v) for k, v in attrs.items()}})


def attr(value):
    if isinstance(value, protos.AttrValue):
        return value
    if isinstance(value, list):
        funcs = [item.func for item in value if isinstance(item, protos.AttrValue)]
        return protos.AttrValue(list={"func": funcs} if funcs else {"s": value})
    return protos.AttrValue(s=value.encode() if isinstance(value, str) else value)


def node(name, op, *inputs, **attrs):
    return protos.NodeDef(
        name=name, op=op, input=inputs, attr={k: attr(v) for k, v in attrs.items()}
    )


def text(name, value):
    tensor = make_tensor_proto(np.array(value.encode(), object))
    return node(
        name, "Const", value=protos.AttrValue(tensor=tensor), dtype=protos.AttrValue(type=STRING)
    )


def call(name, callee, *inputs):
    return node(name, "StatefulPartitionedCall", *inputs, f=func(callee))


def function(name, arguments, *nodes, results=(), **attrs):
    """`arguments` are names with spaces between them. It claims to have no effects."""
    ret = {f"out{index}": edge for index, edge in enumerate(results)}
    signature = {
        "name": name,
        "input_arg": [{"name": argument, "type": STRING} for argument in arguments.split()],
        "output_arg": [{"name": output, "type": STRING} for output in ret],
    }
    attrs = {key: attr(value) for key, value in attrs.items()}
    return protos.FunctionDef(signature=signature, node_def=nodes, ret=ret, attr=attrs)


def writer(name="writer", **attrs):
    """A function that writes a file."""
    return function(name, "", text("p", "x"), node("write", "WriteFile", "p", "p"), **attrs)


def graph_model(*parts, fetch="y:0", feed=None, init=None, asset=None, saver=None):
    """A MetaGraph of some nodes and functions. `asset` is the tensor that a.txt is bound to."""
    model = protos.MetaGraphDef(meta_info_def={"tags": ["serve"]})
    model.graph_def.SetInParent()
    for part in parts:
        is_node = isinstance(part, protos.NodeDef)
        (model.graph_def.node if is_node else model.graph_def.library.function).append(part)
    if fetch:
        model.signature_def["main"].outputs["y"].name = fetch
    if feed:
        model.signature_def["main"].inputs["x"].name = feed
    if init:
        model.collection_def["saved_model_main_op"].node_list.value.append(init)
    if asset:
        model.asset_file_def.add(filename="a.txt").tensor_info.name = asset
    if saver:
        model.saver_def.CopyFrom(protos.SaverDef(**saver))
    return model


def object_model(*functions):
    """A MetaGraph whose graph is empty. Its objects are the root, its signatures and an asset."""
    model = graph_model(*functions, fetch=None, asset="unused:0")
    model.object_graph_def.nodes.add()
    attach(model, 0, "signatures", user_object={"identifier": "signature_map"})
    attach(model, 0, "vocabulary", asset={"asset_file_def_index": 0})
    return model


SIGNATURES, ASSET = 1, 2


def attach(model, parent, name, **kind):
    """Add an object, and return its number."""
    nodes = model.object_graph_def.nodes
    nodes[parent].children.add(node_id=len(nodes), local_name=name)
    nodes.add(**kind)
    return len(nodes) - 1


def attach_function(model, parent, name, callee, *captures):
    model.object_graph_def.concrete_functions[callee].bound_inputs.extend(captures)
    return attach(model, parent, name, function={"concrete_functions": [callee]})


def save(folder, *meta_graphs):
    (folder / "assets").mkdir(parents=True, exist_ok=True)
    (folder / "assets" / "a.txt").write_text("mine")
    data = protos.serialize(protos.SavedModel(meta_graphs=meta_graphs))
    (folder / "saved_model.pb").write_bytes(data)
    return folder


def refused(folder, model, **options):
    """The ops that the scanner refuses in a MetaGraph."""
    return [finding.op for finding in scan(save(folder, model), **options).findings]


def template(function_def, name, default=None):
    """Give a function an attribute, which its nodes may use as a placeholder."""
    function_def.signature.attr.add(name=name, type="func", default_value=default)
    return function_def
