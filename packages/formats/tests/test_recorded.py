"""tailrace-formats against the answers that make_format_fixtures.py recorded from TensorFlow."""

import builtins
import json
from types import SimpleNamespace

import numpy as np
import pytest

import tailrace_formats as formats
from format_cases import CASES, DATA, DTYPE_FACTS, outcome, plain
from tailrace_base import errors
from tailrace_formats import dtypes, protos, schemas

ANSWERS = json.loads((DATA / "answers.json").read_bytes())
API = SimpleNamespace(
    **{name: getattr(formats, name) for name in formats.__all__},
    restore=lambda prefix, name, spec, _: formats.CheckpointReader(prefix).read(name, spec),
)


def assert_outcome(expected, question, *arguments):
    if isinstance(expected, dict) and (name := expected.get("raises")):
        with pytest.raises(getattr(errors, name, None) or getattr(builtins, name)):
            question(*arguments)
    else:
        assert plain(question(*arguments)) == expected


@pytest.mark.parametrize("name", CASES)
def test_files(name, data):
    assert_outcome(ANSWERS["cases"][name], CASES[name], API)


@pytest.mark.parametrize("name", ANSWERS["dtypes"])
def test_dtype_facts(name):
    found = [outcome(getattr, dtypes.as_dtype(name), fact) for fact in DTYPE_FACTS]
    assert dict(zip(DTYPE_FACTS, found)) == dict(zip(DTYPE_FACTS, ANSWERS["dtypes"][name]))


@pytest.mark.parametrize("serialized", ANSWERS["tensors"], ids=lambda text: text[:24])
def test_tensor_protos(serialized):
    proto, expected = protos.TensorProto.FromString(bytes.fromhex(serialized)), ANSWERS["tensors"]
    assert_outcome(expected[serialized], formats.make_ndarray, proto)
    if isinstance(expected[serialized], str):
        array, dtype = formats.make_ndarray(proto), dtypes.from_enum(proto.dtype)
        again = formats.make_tensor_proto(array, dtype)
        assert again.dtype == proto.dtype
        assert plain(formats.make_ndarray(again)) == expected[serialized]


@pytest.mark.parametrize("op", ANSWERS["ops"])
def test_schemas(op):
    op_def, schema = protos.OpDef.FromString(bytes.fromhex(ANSWERS["ops"][op])), schemas.find(op)
    assert schema.stateful == op_def.is_stateful
    assert [*schema.inputs, *schema.outputs] == [
        (
            arg.name,
            dtypes.from_enum(arg.type) if arg.type else None,
            arg.type_attr or arg.type_list_attr,
            arg.number_attr,
            bool(arg.number_attr or arg.type_list_attr),
            arg.is_ref,
        )
        for arg in [*op_def.input_arg, *op_def.output_arg]
    ]
    assert {name: (a.kind, a.minimum) for name, a in schema.attrs.items()} == {
        a.name: (a.type, a.minimum if a.has_minimum else None) for a in op_def.attr
    }
    assert {
        name: schemas.encode_attr(value, schema.attrs[name].kind)
        for name, value in schema.defaults.items()
    } == {a.name: a.default_value for a in op_def.attr if a.HasField("default_value")}


def test_partitioned_strings_are_joined(data):
    # TensorFlow writes these, but can read them back only from V1 files.
    words = formats.load_variable("sharded", "words")
    assert plain(words) == ANSWERS["cases"]["slice v1/ckpt-?????-of-00002 words ''"]
    assert words.dtype == np.dtype(object)
