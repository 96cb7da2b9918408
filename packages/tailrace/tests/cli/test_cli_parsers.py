"""Properties of the command line's parsers."""

import contextlib
import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailrace._cli.inputs.arrays import to_array
from tailrace._cli.inputs.expressions import evaluate
from tailrace._cli.inputs.rows import Piece
from tailrace._cli.inputs.sources import READERS
from tailrace._cli.inputs.tables.cells import Cells
from tailrace._cli.inputs.tables.reader import Size, Wanted
from tailrace._cli.outputs.results import to_json
from tailrace._cli.outputs.terminal import json_line
from tailrace._cli.ports import Port
from tailrace_base.errors import InvalidArgumentError, OpError, ResourceExhaustedError
from tailrace_formats import dtypes

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
NUMBER, TEXT = Port(dtypes.float64, (None,)), Port(dtypes.string, (None,))
PORTS = {"x": NUMBER, "name": TEXT}
finite = st.floats(allow_nan=False, allow_infinity=False)
literals = st.recursive(
    st.none() | st.booleans() | st.integers() | finite | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


def read(text, name="rows.csv"):
    reader = READERS[name.partition(".")[2]](Path(name), Wanted(PORTS))
    blocks = reader.blocks(io.BytesIO(text.encode()), Size(2, 1))
    return [row.arrays for block in blocks for row in Piece(reader, block, 0).rows()]


@quick
@given(
    st.lists(st.tuples(finite, st.text(st.characters(codec="utf-8", min_codepoint=1))), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_written_csv_reads_back(table, separator, quoting):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([("X", "Name"), *table])
    assert [(r["x"].item(), r["name"].item().decode()) for r in read(file.getvalue())] == table


@quick
@given(
    st.sampled_from(["", "x,name\n", "x0;x1;name\n"]),
    made_of("x", "name", "1", "0", "e", *',;."[]{}:- \n\r', '{"x":', '"name":'),
    st.sampled_from(["rows.csv", "rows.jsonl"]),
)
def test_any_text_gives_rows_or_a_clear_error(header, body, name):
    with contextlib.suppress(OpError):
        assert all(arrays.keys() == PORTS.keys() for arrays in read(header + body, name))


@quick
@given(finite)
def test_a_number_with_either_decimal_mark(number):
    assert Cells().value(repr(number), NUMBER, True) == number
    assert Cells(",").value(repr(number).replace(".", ","), NUMBER, True) == number


@quick
@given(st.sampled_from(dtypes.ALL[:6] + dtypes.ALL[7:9]), st.binary(min_size=32, max_size=32))
def test_printed_numbers_read_back(dtype, data):
    array = np.frombuffer(data, dtype.np)
    back = to_array(json.loads(json_line(to_json(array))), Port(dtype, None))
    assert back.dtype == array.dtype
    np.testing.assert_array_equal(back, array)


@quick
@given(st.lists(st.binary() | st.text().map(str.encode)))
def test_printed_strings_read_back(strings):
    line = json_line(to_json(np.array(strings, object)))
    assert to_array(json.loads(line), TEXT).tolist() == strings


@quick
@given(literals)
def test_a_literal_is_itself(value):
    assert evaluate(repr(value)) == value


@quick
@given(made_of("np.ones", "np.arange", "np.eye", ".reshape", "dtype=", "'a'", *"()[],-*/.019"))
def test_any_expression_gives_a_value_or_a_clear_error(text):
    with contextlib.suppress(OpError):
        assert not callable(evaluate(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("np.ones((1, 2), np.int32) * 3 - 1", [[2, 2]]),
        ("numpy.full([2], fill_value=1.5, dtype='float32')", [1.5, 1.5]),
        ("np.linspace(0, 1, 3).reshape(-1, 1)", [[0], [0.5], [1]]),
        ("np.array([1.5, -2]).astype(int)", [1, -2]),
        ("np.random.randint(1, size=(2,))", [0, 0]),
    ],
)
def test_constructors(text, expected):
    assert evaluate(text).tolist() == expected


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("__import__('os')", InvalidArgumentError),
        ("np.load('x.npy')", InvalidArgumentError),
        ("np.ones(1).tofile('x')", InvalidArgumentError),
        ("().__class__", InvalidArgumentError),
        ("[x for x in [1]]", InvalidArgumentError),
        ("9**9**9", InvalidArgumentError),
        ("'a' * 10000000000", InvalidArgumentError),
        ("np.ones(9, 'S999999999')", InvalidArgumentError),
        ("np.ones((100000, 100000))", ResourceExhaustedError),
        ("np.arange(0, 1, 1e-12)", ResourceExhaustedError),
        ("np.ones((100000, 1)) + np.ones(100000)", ResourceExhaustedError),
        ("np.random.randint(np.ones((100000, 1)), np.ones(100000))", ResourceExhaustedError),
        ("np.linspace(np.ones((100000, 1)), np.ones(100000))", ResourceExhaustedError),
        ("-" * 100_000 + "1", ResourceExhaustedError),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refused_expressions(text, error):
    with pytest.raises(error):
        evaluate(text)
