"""Protos, dtypes and schemas, where the answer follows from the format and needs no recording."""

import pickle

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from hypothesis import given, settings
from hypothesis import strategies as st

from format_cases import DATA
from tailrace_base import errors
from tailrace_formats import dtypes, make_ndarray, protos, schemas, shape_to_proto


def test_every_field_that_tensorflow_wrote_is_known():
    model = protos.SavedModel.FromString((DATA / "tf2/saved_model.pb").read_bytes())
    model.DiscardUnknownFields()
    assert model.ByteSize() == (DATA / "tf2/saved_model.pb").stat().st_size
    assert pickle.loads(pickle.dumps(model)) == model


def test_messages_cross_from_another_pool():
    file = descriptor_pb2.FileDescriptorProto()
    protos.VersionDef.DESCRIPTOR.file.CopyToProto(file)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    other = message_factory.GetMessageClass(pool.FindMessageTypeByName("tensorflow.VersionDef"))
    assert protos.adopt(protos.VersionDef, other(producer=7)) == protos.VersionDef(producer=7)
    with pytest.raises(TypeError, match="Expected a GraphDef"):
        protos.adopt(protos.GraphDef, other())
    assert not hasattr(protos, "NoSuchProto")


def test_endless_nesting_is_refused():
    with pytest.raises(errors.DataLossError, match="deep"):
        protos.parse_text(protos.AttrValue, b"func { attr { value { " * 9999, "it")


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("float32", [float, "float", np.float32, np.dtype("f4"), 1]),
        ("float64", ["double", np.float64]),
        ("int64", [int, np.int64, 9]),
        ("int8", [np.int8]),
        ("bool", [bool, np.bool_]),
        ("string", [str, bytes, object, np.dtype("S3"), np.dtype("U3")]),
    ],
)
def test_spellings_of_a_dtype(name, spellings):
    dtype = getattr(dtypes, name)
    assert all(dtypes.as_dtype(spelling) is dtype for spelling in spellings)
    assert pickle.loads(pickle.dumps(dtype)) is dtype


@pytest.mark.parametrize("value", ["float33", 0, None, 1.5, np.dtype("M8[s]")])
def test_not_a_dtype(value):
    with pytest.raises(TypeError, match="Cannot convert"):
        dtypes.as_dtype(value)
    assert dtypes.float32 != value


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int", -3),
        ("bool", False),
        ("string", "\udcff"),
        ("type", dtypes.qint8),
        ("shape", None),
        ("shape", (None, 2)),
        ("func", schemas.FunctionRef("f", (("T", protos.AttrValue(type=1).SerializeToString()),))),
        ("list(float)", (0.5, 2.0)),
        ("list(shape)", ((), None)),
        ("list(type)", ()),
    ],
)
def test_attributes_survive_encoding(kind, value):
    assert schemas.decode_attr(schemas.encode_attr(value, kind), kind) == value


@pytest.mark.parametrize(
    ("attrs", "words"),
    [
        ({"T": {"type": 1}}, "needs the attribute 'N'"),
        ({"T": {"type": 1}, "N": {"i": 0}}, "at least 1"),
        ({"T": {"type": 7}, "N": {"i": 2}}, "tf.string, but must be one of"),
    ],
)
def test_attributes_are_checked(attrs, words):
    with pytest.raises(errors.InvalidArgumentError, match=words):
        schemas.find("AddN").node_attrs(protos.NodeDef(attr=attrs))


def test_every_schema_loads():
    assert all(schemas.find(op).name == op for op in schemas.op_names())
    assert schemas.find("NoSuchOp") is None


def test_absurd_sizes_are_refused():
    with pytest.raises(errors.ResourceExhaustedError, match="limit"):
        schemas.find("AddN").inputs[0].dtypes({"T": dtypes.float32, "N": 2**40})
    with pytest.raises(errors.ResourceExhaustedError, match="limit"):
        make_ndarray(protos.TensorProto(dtype=1, tensor_shape=shape_to_proto((2**20, 2**20))))


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    dtype=st.integers(0, len(dtypes.ALL) + 1),
    sizes=st.lists(st.sampled_from([-1, 0, 1, 2, 3, 2**40, 2**62]), max_size=3),
    values=st.fixed_dictionaries(
        {},
        optional={
            **dict.fromkeys(["tensor_content", "float8_val"], st.binary(max_size=8)),
            **dict.fromkeys(
                ["int_val", "half_val", "scomplex_val", "int64_val"],
                st.lists(st.integers(-(2**31), 2**31 - 1), max_size=5),
            ),
            "string_val": st.lists(st.binary(max_size=2), max_size=5),
        },
    ),
)
def test_any_tensor_proto_gives_its_shape_or_our_error(dtype, sizes, values):
    shape = {"dim": [{"size": size} for size in sizes]}
    try:
        array = make_ndarray(protos.TensorProto(dtype=dtype, tensor_shape=shape, **values))
    except errors.OpError:
        return
    assert (list(array.shape), array.dtype) == (sizes, dtypes.from_enum(dtype).np)
