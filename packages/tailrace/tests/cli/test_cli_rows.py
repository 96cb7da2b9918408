"""`run --rows`. tools/make_cli_fixtures.py has the arithmetic of each model."""

import csv
import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

PEOPLE = [{"city": "Oslo", "score": 45}, {"city": "São Paulo, SP", "score": -1}]


@pytest.fixture
def rows(tailrace):
    def run(text, flags="tf2", name="rows.csv"):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tailrace(f"run {flags} --rows {name}")

    return run


@pytest.mark.parametrize(
    "text",
    [
        'city,age,rate\nOslo,30,1.5\n"São Paulo, SP",4,-0.25\n',
        '\ufeffcity,age,rate\r\nOslo,30,1.5\r\n"São Paulo, SP",4,-0.25',
        "city;age;rate\rOslo;30;1,5\rSão Paulo, SP;4;-0,25\r",
        "sep=;\ncity;age;rate\nOslo;30;1.5\nSão Paulo, SP;4;-.25\n",
        "Rate\tID\tCITY\tAge\n15E-1\t1\tOslo\t30.0\n−0.25\t2\tSão Paulo, SP\t+4\n",  # noqa: RUF001
        'People, 2026\n\ncity,age,rate,\n,,,\nOslo,30,1.5,\n\n"São Paulo, SP",4,-0.25,\n,,\n',
        'city , age , rate\nOslo , 30 , 1.5\n"São Paulo, SP" , 4 , -0.25\n',
        'city,age,rate\nOslo,30,1.5\ncity,age,rate\n"São Paulo, SP",4,-0.25\n',
        'city,age,rate,note\nOslo,30,1.5,"a\nb"\n"São Paulo, SP",4,-0.25\n',
    ],
)
def test_a_csv_however_it_was_saved(rows, text):
    assert rows(text, "tf2 -s people").rows() == PEOPLE


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("x0,x1,x2\n1,2,3\n", ""),
        ("id,X_3,X_1,X_2\n9,3,1,2\n", ""),
        ("x[0],x[1],x[2]\n1,2,3\n", ""),
        ('x\n"[1, 2, 3]"\n', ""),
        ("length,width,height\n1,2,3\n", ""),
        ('x0,x1,x2,"Weight\n(kg, net)"\n1,2,3,4\n', ""),
        ('"Length\r\n(m)";"Width\n(m)";height\n1;2;3\n', ""),
        ('x0,x1,x2,"note\n1,2,3,"a"\n', ""),
        ("c,id,a,b\n3,9,1,2\n", "--columns a,b,c"),
        ("x0;x1;x2\n1,000;2;3\n", "--decimal ,"),
    ],
)
def test_vectors(rows, text, flags):
    assert rows(text, f"tf2 {flags}").json() == {"y": 321, "twice": [2, 4, 6]}


def test_decimal_marks(rows):
    assert rows("x\n1,5\n", "tf2 -s pair --decimal ,").json() == {"y": 2.5}
    assert rows("x0;x1;x2\n1.001,5;0;0\n", "tf2 --decimal ,").json()["y"] == 1001.5
    assert rows("x0;x1;x2\n1,001;0;0\n", "tf2 --decimal .").json()["y"] == 1001


def test_a_row_of_totals_is_pointed_out(rows):
    outcome = rows("id,x0,x1,x2\n1,1\xa0000,0,0\nTotal,1000,0,0\n")
    assert [row["y"] for row in outcome.rows()] == [1000, 1000]
    assert "row 3 looks like a row of totals" in outcome.err


def test_jsonl(rows):
    text = '\ufeff{"x": [1,2,3], "id": 1}\r\n\r\n{"X2": 1, "x0": "0.0", "x1": 0}\n[0,1,0]'
    assert [row["y"] for row in rows(text, name="rows.JSONL").rows()] == [321, 100, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of data"),
        ("x0,x1,x2\n", "no rows of data"),
        ("1,2,3\n4,5,6\n", "row 1: It holds numbers"),
        ("a,b,c,d\n1,2,3,4\n", "no column for 'x'"),
        ("x,X,x\n1,2,3\n", "2 columns are named 'x'"),
        ("x0,x1,x3\n1,2,3\n", "skip or repeat"),
        ("x0,x1\n1,2\n", "row 2: Input 'x': It must be float32 [?, 3], but has shape [2]"),
        ("x0,x1,x2\n1,2,3\n\n1,,3\n", "row 4: Column 'x1': It is empty"),
        ("x0,x1,x2\n1,2,1_0\n", "row 2: Column 'x2': '1_0' is not a number"),
        ('x0,x1,x2,"a\nb"\n1,?,3,4\n', "row 3: Column 'x1'"),
        pytest.param(f"x0,x1,x2\n1,2,{'9' * 5000}", "row 2: Column 'x2'", id="many digits"),
        ("x0,x1,x2\n1,2\n", "row 2: It has 2 cells"),
        ("x0,x1,x2\n1,2,3,5\n", "row 2: It has 4 cells"),
        ('x0,x1,x2\n1,2,"3\n4,5,6\n', "row 2: Its quotes do not pair up"),
        ("x0;x1;x2\n1,234;2;3\n", "could mark decimals or thousands"),
        ("x0;x1;x2\n1.234;2,5;3\n", "both '1.234' and '2,5'"),
        ("x0,x1,x2\n1,2,3\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_csv(rows, text, message):
    assert message in rows(text).failure()


def test_bad_text_and_jsonl(rows):
    latin = "city,age,rate\nSão,1,1\n".encode("cp1252")
    assert "row 2: Column 'city': It is not UTF-8" in rows(latin, "tf2 -s people").failure()
    assert "row 2: Found no column for 'x'" in rows('[1,2,3]\n{"y": 1}', name="a.jsonl").failure()
    assert "row 1: '[1,' is not JSON" in rows("[1,", name="a.jsonl").failure()


@pytest.mark.parametrize(
    ("flags", "text", "expected"),
    [
        # Rows of different lengths, with no padding.
        ("tf2 -s tokens", "[1,2]\n[3,4]\n[5]\n[6,7]", {"total": [3, 7, 5, 13]}),
        # A fixed batch of two, and the same input taken whole.
        ("tf2 -s pair", "1\n2\n3", {"y": [2, 3, 4]}),
        ("tf2 -s pair", "[1,2]\n[3,4]", {"y": [[2, 3], [4, 5]]}),
        # An output without a batch axis never mixes rows.
        ("tf2 -s mean", "1\n3", {"mean": [1, 3], "y": [1, 3]}),
        ("tf2 -s odd", "1\n2", {"bfloat16": [1, 2]}),
        ("tf2 -s people -i city=X -i rate=2", "1\n2", {"city": ["X", "X"], "score": [2, 4]}),
        ("tf2 -s audio", '"sound.wav"', {"audio": [[0, 0.5, -0.25]]}),
        ("tf1 -s sparse", '"a b"\n"c"', {"ragged": [["a", "b"], ["c"]]}),
        ("tf1 -s examples", '{"examples": {"age": 1.5}}', {"age": [1.5]}),
        ("frozen.pb --batch-size 2", "[1,0]\n[2,0]\n[3,0]", {"y:0": [[1.5], [2.5], [3.5]]}),
        ("frozen.pb", '{"x": [1,0], "bias": 1}\n{"x": [1,0]}', {"y:0": [[2], [1.5]]}),
        ("checkpoint --fetch weights,y", "[1,0]\n[2,0]", {"weights": [[[1], [10]]] * 2}),
    ],
)
def test_one_result_for_each_row(rows, flags, text, expected):
    results = rows(text, flags, "rows.jsonl").rows()
    assert {name: [result[name] for result in results] for name in expected} == expected


@pytest.mark.parametrize("flags", ["", "--batch-size 1"])
def test_a_sparse_output_is_cut_into_rows(rows, flags):
    _, last = rows('"a b"\n"c"', f"tf1 -s sparse {flags}", "rows.jsonl").rows()
    assert (last["sparse"]["indices"], last["sparse"]["values"]) == ([[0]], ["c"])


def test_npz(rows):
    assert rows("city,age,rate\n,1,1\nOslo,2,2\nA,0,0\n", "tf2 -s people -o out.npz").code == 0
    with np.load("out.npz") as arrays:
        assert arrays["city"].tolist() == [b"", b"Oslo", b"A"]
        assert (arrays["score"].dtype, arrays["score"].tolist()) == (np.float32, [1, 4, 0])


def test_text_in_a_csv_is_no_formula(rows):
    text = '"=1+1"\n"-a"\n" @b"\n"\\tc"\n"d;=e"\n"f"'
    assert rows(text, "tf2 -s echo -o out.csv", "rows.jsonl").code == 0
    lines = Path("out.csv").read_text().splitlines()
    assert lines[1:] == ['"\'=1+1"', '"\'-a"', '"\' @b"', '"\'\tc"', '"d;=e"', '"f"']
    assert rows("x\n-2\n", "tf2 -s odd -o out.csv").code == 0
    header, row = csv.reader(Path("out.csv").read_text().splitlines())
    assert (header[0][:2], row[header.index("bfloat16")]) == ("'=", "-2.0")


@pytest.mark.parametrize("output", ["out.npz", "out.csv", "out.jsonl"])
def test_a_failure_leaves_the_old_file(rows, output):
    Path(output).write_text("old")
    before = {*os.listdir(), "rows.csv"}
    assert "row 3" in rows("x0,x1,x2\n1,2,3\n1,2,?\n", f"tf2 --batch-size 1 -o {output}").failure()
    assert (Path(output).read_text(), set(os.listdir())) == ("old", before)


def test_outputs_that_a_file_cannot_take(rows):
    assert "Write a .jsonl" in rows("[1]\n[1,2]", "tf2 -s tokens -o o.csv", "a.jsonl").failure()
    assert rows("x0,x1,x2\n1,2,3\n", "tf2 -o rows.csv").code == 2


def test_progress_is_for_a_terminal(rows, monkeypatch):
    assert rows("x0,x1,x2\n1,2,3\n").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    outcome = rows("x0,x1,x2\n1,2,3\n1,2,3\n")
    assert "2 rows" in outcome.err
    assert len(outcome.rows()) == 2


def test_memory_does_not_grow_with_the_rows(tailrace):
    def peak(count):
        Path("rows.csv").write_text("data\n" + f"{'a' * 10_000}\n" * count)
        tracemalloc.start()
        try:
            assert tailrace("run tf2 -s echo --rows rows.csv --batch-size 8 -o out.npz").code == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(100) + 2_000_000 > peak(1000)  # The second file is 9 MB larger.
