"""Writing small graphs by hand, for what TensorFlow would not save."""

import numpy as np

import tailrace as tf
from tailrace_formats import protos, schemas

FLOAT = {"T": tf.float32}


def node(name, op, /, *inputs, **attrs):
    schema = schemas.find(op)
    encoded = {key: schemas.encode_attr(v, schema.attrs[key].kind) for key, v in attrs.items()}
    return protos.NodeDef(name=name, op=op, input=inputs, attr=encoded)


def placeholder(name="x", dtype=tf.float32):
    return node(name, "Placeholder", dtype=dtype)


def const(name, value):
    return node(name, "Const", dtype=tf.as_dtype(value.dtype), value=np.asarray(value))


def call(name, function, argument):
    types = {"Tin": [tf.float32], "Tout": [tf.float32]}
    return node(name, "PartitionedCall", argument, f=schemas.FunctionRef(function), **types)


def function(name, nodes, result):
    """A function from the float `x` to `result`."""
    x, y = ([{"name": port, "type": tf.float32.as_datatype_enum}] for port in "xy")
    signature = {"name": name, "input_arg": x, "output_arg": y}
    return {"signature": signature, "node_def": nodes, "ret": {"y": result}}


def session_of(nodes, functions=()):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(protos.GraphDef(node=nodes, library={"function": functions}), name="")
    return tf.compat.v1.Session(graph=graph)
