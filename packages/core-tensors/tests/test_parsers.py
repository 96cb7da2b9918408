"""Properties of the parsers, with Python's own writers as the source of truth."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailrace as tf
from op_cases import f32, i64, text
from tailrace_formats import protos

ops = tf.raw_ops
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
INTS = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 200)
FLOATS = st.floats(width=32, allow_nan=False)
VALUES = {"bytes_list": st.binary(max_size=150), "float_list": FLOATS, "int64_list": INTS}


@quick
@given(st.lists(st.text('ab ,;"\n\ré'), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_csv_reads_what_python_writes(fields, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerow(fields)
    record, defaults = file.getvalue().removesuffix("\r\n"), [text([""])] * len(fields)
    got = ops.DecodeCSV(records=record, record_defaults=defaults, field_delim=delimiter)
    assert [field.numpy().decode() for field in got] == fields


@quick
@given(INTS, st.floats(allow_nan=False), st.sampled_from(["{}", " {} ", "\t{}\r\n"]))
def test_numbers_round_trip(integer, real, form):
    spellings = [form.format(x) for x in (real, repr(real).upper(), real.hex())]
    assert (
        ops.StringToNumber(string_tensor=spellings, out_type="float64").numpy().tolist()
        == [real] * 3
    )
    assert (
        ops.StringToNumber(string_tensor=form.format(integer), out_type="int64").numpy() == integer
    )


@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_a_long_bad_number_is_refused_without_backtracking(dtype):
    for start in " 01":
        with pytest.raises(tf.errors.InvalidArgumentError, match="not a valid"):
            ops.StringToNumber(string_tensor=start * 200_000 + "x", out_type=dtype)


@quick
@given(
    st.lists(st.text("ab é\t,", min_size=1), min_size=1, unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_a_vocabulary_is_the_same_with_any_line_ending(tmp_path_factory, words, ending, last):
    path = tmp_path_factory.getbasetemp() / "vocabulary.txt"
    path.write_bytes((ending.join(words) + ending * last).encode())
    table = ops.AnonymousHashTable(key_dtype="string", value_dtype="int64")
    ops.InitializeTableFromTextFileV2(
        table_handle=table, filename=str(path), key_index=-2, value_index=-1
    )
    ids = ops.LookupTableFindV2(table_handle=table, keys=[*words, "?"], default_value=i64(-1))
    assert ids.numpy().tolist() == [*range(len(words)), -1]


def parse_ragged(records):
    *_, values, splits = ops.ParseExampleV2(
        serialized=text(records),
        names=text([]),
        sparse_keys=text([]),
        dense_keys=text([]),
        ragged_keys=list(VALUES),
        dense_defaults=[],
        num_sparse=0,
        sparse_types=[],
        ragged_value_types=["string", "float32", "int64"],
        ragged_split_types=["int64"] * 3,
        dense_shapes=[],
    )
    rows = (np.split(x.numpy(), at.numpy()[1:-1]) for x, at in zip(values, splits))
    return [[row.tolist() for row in example] for example in zip(*rows)]


def serialize(example):
    features = {kind: {kind: {"value": values}} for kind, values in example.items()}
    return protos.Example(features={"feature": features}).SerializeToString()


def examples(least, most):
    lists = {k: st.lists(x, min_size=least, max_size=most) for k, x in VALUES.items()}
    return st.lists(st.fixed_dictionaries({}, optional=lists), min_size=3, max_size=6)


@quick
@given(examples(1, 1) | examples(1, 3) | examples(0, 40))
def test_examples_round_trip(batch):
    expected = [[example.get(kind, []) for kind in VALUES] for example in batch]
    assert parse_ragged(list(map(serialize, batch))) == expected


@quick
@given(st.integers(0, 200), st.integers(0, 255))
def test_a_damaged_example_never_changes_its_neighbours(position, byte):
    example = {"bytes_list": [b"ab"], "float_list": [1.5, 2], "int64_list": [300, 1]}
    damaged = bytearray(good := serialize(example))
    damaged[position % len(good)] = byte
    try:
        first, _, last = parse_ragged([good, bytes(damaged), good])
    except tf.errors.InvalidArgumentError as error:
        assert "item 1" in error.message or "row 1" in error.message
    else:
        assert first == last == list(example.values())


def test_bytes_that_tensorflow_loses_are_kept():
    assert ops.StringLower(input="A\0É", encoding="utf-8").numpy() == "a\0é".encode()
    marked = text([b"\xff\xfea\0", b"\xfe\xff\0b", b"\0c"])
    assert ops.UnicodeDecode(input=marked, input_encoding="UTF-16")[1].numpy().tolist() == [*b"abc"]


def test_json_numbers_reach_the_example():
    json = '{"features": {"feature": {"x": {"floatList": {"value": [1.5, "-2"]}}}}}'
    example = protos.Example.FromString(ops.DecodeJSONExample(json_examples=json).numpy())
    assert example.features.feature["x"].float_list.value == f32([1.5, -2]).tolist()
