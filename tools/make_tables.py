"""Regenerate the tables of interface facts in tailrace-formats and tailrace-serving.

python tools/make_tables.py

It needs TensorFlow, and tensorflow-serving-api of the same version.
"""

import importlib
import json
import re
from pathlib import Path

import tensorflow as tf
from google.protobuf import descriptor_pb2
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session as c_api

TABLES = Path(__file__).parents[1] / "packages/formats/src/tailrace_formats/_tables"
PROTOS = """
    core.example.example core.framework.summary core.framework.variable core.protobuf.config
    core.protobuf.fingerprint core.protobuf.saved_model core.protobuf.tensor_bundle
    core.protobuf.trackable_object_graph core.util.saved_tensor_slice
    python.training.checkpoint_state core.framework.api_def core.framework.kernel_def
    core.framework.dataset_options core.protobuf.snapshot core.util.event
""".split()  # noqa: SIM905
SERVING = TABLES.parents[3] / "serving/src/tailrace_serving/protos.json"
SERVING_PROTOS = """apis.get_model_metadata apis.get_model_status apis.prediction_log
    config.model_server_config""".split()  # noqa: SIM905
# Two messages of TF Serving that its Python package lacks, and one that reads only a first field.
UNPUBLISHED = {
    "BatchingParameters": """1 max_batch_size Int64Value, 2 batch_timeout_micros Int64Value,
        3 max_enqueued_batches Int64Value, 4 num_batch_threads Int64Value,
        5 thread_pool_name StringValue, 6 allowed_batch_sizes int64 repeated,
        7 pad_variable_length_inputs bool, 8 enable_large_batch_splitting BoolValue,
        9 max_execution_batch_size Int64Value""",
    "SSLConfig": """1 server_key string, 2 server_cert string, 3 custom_ca string,
        4 client_verify bool""",
    "TasksOnly": "1 tasks .tensorflow.serving.InferenceTask repeated",
}
Field = descriptor_pb2.FieldDescriptorProto


def field_row(field, message):
    """`number name type`, then `repeated` or the name of the field's oneof."""
    kind = field.type_name or Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    words = [field.number, field.name, kind]
    if field.label == Field.LABEL_REPEATED:
        words.append("repeated")
    elif field.HasField("oneof_index"):
        words.append(message.oneof_decl[field.oneof_index].name)
    return " ".join(map(str, words))


def scope_table(messages, enums):
    table = {
        "enums": {enum.name: {v.name: v.number for v in enum.value} for enum in enums},
        "messages": {
            message.name: {
                **({"map": True} if message.options.map_entry else {}),
                "fields": [field_row(field, message) for field in message.field],
                **scope_table(message.nested_type, message.enum_type),
            }
            for message in messages
        },
    }
    return {key: value for key, value in table.items() if value}


def add_file(file, table):
    """Add a file after those that it imports."""
    if file.name in table or file.name.startswith("google/"):
        return
    for dependency in file.dependencies:
        add_file(dependency, table)
    proto = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
    table[file.name] = {
        "package": proto.package,
        "imports": list(proto.dependency),
        **scope_table(proto.message_type, proto.enum_type),
    }


def argument_row(arg):
    """`name:type`, with `N*` before the type of a list and `&` after that of a reference."""
    kind = arg.type_attr or arg.type_list_attr or tf.as_dtype(arg.type).name
    count = f"{arg.number_attr}*" if arg.number_attr else "*" if arg.type_list_attr else ""
    return f"{arg.name}:{count}{kind}{'&' if arg.is_ref else ''}"


def plain(kind, value):
    """An attribute's value as JSON. Types are names, and a tensor is its proto in hexadecimal."""
    field, convert = {
        "string": ("s", bytes.decode),
        "int": ("i", int),
        "float": ("f", float),
        "bool": ("b", bool),
        "type": ("type", lambda number: tf.as_dtype(number).name if number else None),
        "shape": ("shape", lambda s: None if s.unknown_rank else [d.size for d in s.dim]),
        "tensor": ("tensor", lambda tensor: tensor.SerializeToString().hex()),
        "func": ("func", lambda function: function.name),
    }[kind.removeprefix("list(").removesuffix(")")]
    if value.HasField("list") or kind.startswith("list"):
        return [convert(item) for item in getattr(value.list, field)]
    return convert(getattr(value, field))


def attribute_row(attr):
    row = {"kind": attr.type}
    if attr.HasField("default_value"):
        row["default"] = plain(attr.type, attr.default_value)
    if attr.HasField("allowed_values"):
        row["allowed"] = plain(attr.type, attr.allowed_values)
    if attr.has_minimum:
        row["minimum"] = attr.minimum
    return row


def op_line(op):
    row = {
        "inputs": [argument_row(arg) for arg in op.input_arg],
        "outputs": [argument_row(arg) for arg in op.output_arg],
        "attrs": {attr.name: attribute_row(attr) for attr in op.attr},
        "stateful": op.is_stateful,
    }
    return f"{op.name}\t{json.dumps(row, separators=(',', ':'))}\n"


def main():
    files = {}
    for name in PROTOS:
        add_file(importlib.import_module(f"tensorflow.{name}_pb2").DESCRIPTOR, files)
    (TABLES / "protos.json").write_text(json.dumps(files, indent=1) + "\n")
    both = dict(files)
    for name in SERVING_PROTOS:
        add_file(importlib.import_module(f"tensorflow_serving.{name}_pb2").DESCRIPTOR, both)
    rows = {k: re.sub(r"(\w+Value)", r".google.protobuf.\1", v) for k, v in UNPUBLISHED.items()}
    both["tailrace_serving/unpublished.proto"] = {
        "package": "tensorflow.serving",
        "imports": ["google/protobuf/wrappers.proto", "tensorflow_serving/apis/inference.proto"],
        "messages": {name: {"fields": re.split(r",\s*", text)} for name, text in rows.items()},
    }
    SERVING.write_text(json.dumps({k: both[k] for k in both if k not in files}, indent=1) + "\n")
    ops = op_def_pb2.OpList.FromString(c_api.TF_GetBuffer(c_api.TF_GetAllOpList())).op
    (TABLES / "ops.tsv").write_text("".join(sorted(map(op_line, ops))))


if __name__ == "__main__":
    main()
