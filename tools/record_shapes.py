"""Record the shapes that an installed TensorFlow infers for the ops that the op cases call.

python tools/record_shapes.py [FAMILY ...]

Each call is rebuilt in a graph several times, with less and less known about its inputs. A line of
the output is `[op, attributes, {inputs: outputs}]`, in the notation that `test_shapes.py` explains.
"""

import contextlib
import json
import os
import sys
import types
from collections import defaultdict
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry
from tensorflow.python.ops import handle_data_util

import op_cases
from shapes import rows

RECORDED = op_cases.HERE / "shapes"
HandleData = type(handle_data_util.create_handle_data(tf.TensorShape([]), tf.float32))
READ_AS_CONSTANTS = {"Range", "RestoreV2", "RestoreSlice"}  # Their floats or strings give sizes.
KEPT_TYPES = {"dtype", "element_dtype", "key_dtype"}  # A handle remembers these.
IDLE = {"shared_name", "seed", "seed2", "module", "message"}
VARIANTS = [  # What is left of a shape, and of a constant.
    (lambda shape: shape, "all"),
    (lambda shape: shape, "tail"),
    (lambda shape: shape and [None, *shape[1:]], "all"),
    (lambda shape: shape and [None] * len(shape), "none"),
    (lambda shape: None, "all"),
    (lambda shape: None, "none"),
]


def sizes(shape):
    shape = tf.TensorShape(shape)
    return shape.as_list() if shape else None


def held_by(tensor):
    if tensor.dtype not in (tf.resource, tf.variant):
        return []
    data = handle_data_util.get_resource_handle_data(tensor).shape_and_type
    return [(sizes(item.shape), tf.as_dtype(item.dtype)) for item in data]


def notation(shape, value=None, held=()):
    def listed(items):
        return json.dumps(items, separators=(",", ":")).replace("null", "?")

    parts = [listed(shape), *(f"{dtype.name}{listed(inner)}" for inner, dtype in held)]
    return ">".join(parts) + ("" if value is None else f"={listed(value)}")


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if hasattr(value, "tensor_shape"):
        return plain(tf.make_ndarray(value).tolist())
    return sizes(value) if hasattr(value, "unknown_rank") else getattr(value, "name", value)


def attributes(op, protos):
    """The attributes that could bear on a shape, less those that have their defaults."""
    definition, kept = op_def_registry.get(op), {}
    implied = {argument.type_attr for argument in definition.input_arg} - KEPT_TYPES
    for attr in definition.attr:
        proto = protos.get(attr.name, attr.default_value)
        is_implied = attr.name in implied and attr.type == "type" and op not in ("Bitcast", "Cast")
        is_idle = attr.name in IDLE or (attr.type == "float" and "FusedBatchNorm" not in op)
        if is_implied or is_idle or proto == attr.default_value:
            continue
        if proto.HasField("list"):
            value = [item for _, items in proto.list.ListFields() for item in items]
        else:
            value = getattr(proto, proto.WhichOneof("value"))
        if "type" in attr.type:
            value = list(map(tf.as_dtype, value)) if "list" in attr.type else tf.as_dtype(value)
        kept[attr.name] = plain(value)
    return kept


def defaults(op):
    """None for each attribute that has a default, which is how `apply_op` is told to use it."""
    definition = op_def_registry.get(op)
    names = {attr.name for attr in definition.attr if attr.HasField("default_value")}
    return dict.fromkeys(names - {argument.number_attr for argument in definition.input_arg})


class Captured(Exception):
    """Carries the inputs and the attribute protos of a node that was about to be made."""


class Trap(tf.Graph):
    """A graph that stops at one op, once TensorFlow has converted its arguments."""

    wanted = None

    def _create_op_internal(self, op_type, inputs, *args, attrs=None, **options):
        if op_type == self.wanted:
            raise Captured(inputs, attrs)
        return super()._create_op_internal(op_type, inputs, *args, attrs=attrs, **options)


class Recorder:
    """Stands in for `tf.raw_ops`, and asks a graph about each call."""

    def __init__(self):
        self.graph, self.sources, self.operands, self.handles = Trap(), {}, {}, {}
        self.lines, self.asked, self.answered = defaultdict(dict), {}, set()

    def __getattr__(self, op):
        def call(**arguments):
            result = None
            try:
                result = getattr(tf.raw_ops, op)(**arguments)
                return result
            finally:
                self.study(op, arguments, [] if result is None else tf.nest.flatten(result))

        return call

    def source(self, dtype, shape, value=None, held=()):
        """A tensor of the graph, of which just this much is known."""
        key = dtype, notation(shape, plain(value), held)
        if key not in self.sources:
            if dtype != dtype.base_dtype:
                tensor = tf.raw_ops.VariableV2(shape=shape, dtype=dtype.base_dtype)
            elif value is None:
                tensor = tf.raw_ops.Placeholder(shape=shape, dtype=dtype)
            elif None in value:
                parts = [self.source(dtype, [], None if x is None else [x]) for x in value]
                tensor = tf.raw_ops.Pack(values=parts)
            else:
                tensor = tf.constant(value, dtype, shape)
            if held:
                items = [
                    {"shape": tf.TensorShape(inner).as_proto(), "dtype": kind.as_datatype_enum}
                    for inner, kind in held
                ]
                handle_data_util.set_handle_data(
                    tensor, HandleData(is_set=True, shape_and_type=items)
                )
            self.sources[key] = tensor
        return self.sources[key]

    def stand_in(self, value):
        """The argument, with its eager tensors replaced by tensors of the graph."""
        if isinstance(value, (list, tuple)):
            return [self.stand_in(item) for item in value]
        if isinstance(value, rows.Ref):
            return self.source(tf.as_dtype(f"{value.dtype}_ref"), value.shape)
        if isinstance(value, rows.Handle):
            return self.source(tf.resource, value.shape, None, [(value.inner, tf.float32)])
        if isinstance(value, np.ndarray):
            return tf.constant(value)
        if not tf.is_tensor(value):
            return value
        if value.dtype in (tf.resource, tf.variant):
            held = self.handles.get(id(value), (value, ()))[1]
            return self.source(value.dtype, sizes(value.shape), None, held)
        tensor = tf.raw_ops.Placeholder(dtype=value.dtype, shape=value.shape)
        self.operands[tensor.name] = tf.get_static_value(value)
        return tensor

    def operand(self, op, tensor):
        """An input's dtype, shape, contents if they could be sizes, and what it is a handle of."""
        value = self.operands.get(tensor.name, tf.get_static_value(tensor))
        counts = tensor.dtype in (tf.int32, tf.int64, tf.bool) or op in READ_AS_CONSTANTS
        small = counts and value is not None and np.size(value) <= 12
        value = np.ravel(value).tolist() if small else None
        return tensor.dtype, sizes(tensor.shape), value, held_by(tensor)

    def study(self, op, arguments, results):
        with self.graph.as_default():
            arguments = {name: self.stand_in(value) for name, value in arguments.items()}
            self.graph.wanted = op
            try:
                if hasattr(tf.raw_ops, op):
                    getattr(tf.raw_ops, op)(**arguments)
                else:
                    op_def_library.apply_op(op, name="internal", **defaults(op) | arguments)
            except Captured as captured:
                inputs, attrs = captured.args
            except (TypeError, ValueError):  # Refused before any shape was looked at.
                return
            finally:
                self.graph.wanted = None
            operands = [self.operand(op, tensor) for tensor in inputs]
            real = [sizes(result.shape) for result in results if tf.is_tensor(result)]
            outputs = self.vary(op, attrs, operands, real)
            for result, output in zip(results, outputs):
                self.handles[id(result)] = result, held_by(output)
            self.study_twin(op, attrs, operands)

    def study_twin(self, op, attrs, operands):
        """Ask the same of the op's older form on TF1 references, which cannot run eagerly."""
        has_string_handle = "Table" in op or "Queue" in op
        twin = op_def_registry.get(
            op.removesuffix("V2") if has_string_handle else op[len("Resource") :]
        )
        if twin is None or twin.name == op or len(twin.input_arg) != len(operands):
            return
        if not any(argument.is_ref for argument in (*twin.input_arg, *twin.output_arg)):
            return
        operands, attrs = list(operands), dict(attrs)
        for i, argument in enumerate(twin.input_arg):
            if argument.is_ref:
                shape, dtype = ([2], tf.string) if has_string_handle else operands[i][3][0]
                operands[i] = tf.as_dtype(f"{dtype.name}_ref"), shape, None, []
                attrs.setdefault("T", tf.compat.v1.AttrValue(type=dtype.as_datatype_enum))
        attrs = {attr.name: attrs[attr.name] for attr in twin.attr if attr.name in attrs}
        self.vary(twin.name, attrs, operands, [])

    def vary(self, op, attrs, operands, real):
        """Ask in every variant, and give the outputs of the best informed."""

        def blurred(hide, constants, dtype, shape, value, held):
            # A graph refuses a scalar for a shape unless it is sure to be -1, the unknown rank.
            means_any = value == [-1] and hide(shape) == [] and "Tensor" in op
            if value is not None and (constants != "none" or means_any):
                hides_head = constants == "tail" and len(shape) == 1 and len(value) > 1
                return dtype, shape, [None, *value[1:]] if hides_head else value, held
            if held:
                return dtype, shape, None, [(hide(inner), kind) for inner, kind in held]
            return dtype, hide(shape), None, held

        variants = [[blurred(*variant, *operand) for operand in operands] for variant in VARIANTS]
        best, *_ = [self.ask(op, attrs, variant, real) for variant in variants]
        return best

    def ask(self, op, attrs, operands, real):
        head = op, json.dumps(attributes(op, attrs), separators=(",", ":"))
        query = " ".join(notation(shape, plain(value), held) for _, shape, value, held in operands)
        if (head, query) in self.asked:
            return self.asked[head, query]
        inputs, outputs, answer = [self.source(*operand) for operand in operands], [], "error"
        try:
            outputs = self.graph._create_op_internal(op, inputs, name="n", attrs=attrs).outputs
            answer = " ".join(notation(sizes(y.shape), None, held_by(y)) for y in outputs)
        except ValueError as error:
            if "while building NodeDef" in str(error) or "NodeDef" in str(error).split("{{")[0]:
                return []  # A fault of types or attributes.
        if real and answer == "error":
            answer = "refuses " + " ".join(map(notation, real))
        elif not all(
            output.shape.is_compatible_with(shape) for output, shape in zip(outputs, real)
        ):
            answer = "fits " + " ".join(map(notation, real))
        # Of the queries that differ only in constants that made no difference, one is enough.
        gist = head, answer, *(notation(shape, bool(x), held) for _, shape, x, held in operands)
        if gist not in self.answered:
            self.answered.add(gist)
            self.lines[head][query] = answer
        self.asked[head, query] = outputs
        return outputs

    def write(self, path):
        lines = (
            f'["{op}",{attrs},{json.dumps(answers, separators=(",", ":"))}]'
            for (op, attrs), answers in sorted(self.lines.items())
        )
        path.write_text("[\n" + ",\n".join(lines) + "\n]\n")


def record_family(family):
    recorder = Recorder()
    spy = types.SimpleNamespace(**{name: getattr(tf, name) for name in dir(tf)})
    spy.raw_ops = recorder
    if family == "graph_only":
        for op, arguments in rows.GRAPH_ONLY:
            recorder.study(op, arguments, [])
    else:
        for case in op_cases.load_cases(family):
            with contextlib.suppress(tf.errors.OpError, ValueError, TypeError):
                case.run(spy)
    recorder.write(RECORDED / f"{family}.json")


def record_chains():
    """Whole graphs, as `[op, attributes, inputs, outputs]` for each node."""
    chains = {}
    for label, build in rows.CHAINS.items():
        with tf.Graph().as_default() as graph:
            build(tf, tf.raw_ops.Placeholder(dtype=tf.float32, shape=[None, 4, 6]))
        nodes = graph.get_operations()
        chains[label] = [
            [
                node.type,
                attributes(node.type, dict(node.node_def.attr)),
                [[nodes.index(x.op), x.value_index] for x in node.inputs],
                " ".join(notation(sizes(y.shape), None, held_by(y)) for y in node.outputs),
            ]
            for node in nodes
        ]
    op_cases.write_answers(RECORDED / "chains.json", chains)


def main():
    families = [family for family in op_cases.FAMILIES if not family.startswith("api_")]
    for family in sys.argv[1:] or [*families, "graph_only", "chains"]:
        record_chains() if family == "chains" else record_family(family)


if __name__ == "__main__":
    main()
