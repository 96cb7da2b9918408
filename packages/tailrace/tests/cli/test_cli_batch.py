"""`run --rows` over globs, formats, keys and folders. on_ray/ has what needs Ray."""

import csv
import datetime
import decimal
import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from row_files import FORMATS, answers, contents, example, finished, numbered, save
from tailrace._cli import extras
from tailrace._cli.outputs import progress
from tailrace._cli.pool import pipeline
from tailrace_filesystems import gfile
from tailrace_formats import frame_record

SMALL = "--batch-size 2 --part-rows 4"


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


@pytest.fixture
def pq():
    return pytest.importorskip("pyarrow.parquet")


@pytest.fixture
def pools(monkeypatch):
    """In Ray's place, each piece is pickled as it is cut, and the last is run first."""

    def run(pool, job, load, sources, folder):
        asked.append(pool)
        job, load, folder = pickle.loads(pickle.dumps((job, load, folder)))
        sent = [pickle.dumps(task) for item in enumerate(sources) for task in job.tasks(*item)]
        call = load()
        yield from reversed([job.run(call, pickle.loads(task), folder) for task in sent[::-1]])

    asked = []
    monkeypatch.setattr(pipeline, "run", run)
    monkeypatch.setattr(extras, "require", lambda *_: None)
    return asked


@pytest.mark.parametrize(
    "ending", [*FORMATS, "csv.gz", "jsonl.gz", "tfrecord.gz", "tfrecord-00000-of-00002"]
)
def test_each_format_gives_the_same(tailrace, pools, ending):
    save(f"in1.{ending}", numbered(range(9)))
    save(f"in2.{ending}", numbered(range(9, 20)))
    command = f"run tf2 --rows in?.{ending} --key id"
    assert tailrace(command).rows() == list(answers(range(20)))
    assert "Wrote 20 rows" in tailrace(f"{command} {SMALL} -o out").err
    assert finished("out") == list(answers(range(20)))
    assert tailrace(f"{command} {SMALL} -o apart --ray").code == 0
    assert contents("apart") == contents("out")


def test_the_mark_says_where_rows_came_from(tailrace):
    save("a.csv", numbered(range(6)))
    assert tailrace("run tf2 --rows a.csv --batch-size 2 --part-rows 3 -o new/v1.0/").code == 0
    assert json.loads(Path("new/v1.0/_SUCCESS").read_text())["parts"] == [
        {"name": "part-000000-000000.jsonl", "rows": 4, "source": "a.csv", "first": 2, "last": 5},
        {"name": "part-000000-000001.jsonl", "rows": 2, "source": "a.csv", "first": 6, "last": 7},
    ]


def test_folders_and_globs(tailrace):
    os.mkdir("set")
    save("set/a[1].csv", numbered([0]))
    save("set/b.jsonl", numbered([1]))
    for name in ("_SUCCESS", ".b.jsonl.crc", "c.csv"):
        Path("set", name).touch()
    for pattern in ("set", "set/*", "se?/*.*"):
        outcome = tailrace(f"run tf2 --key id --rows {pattern}")
        assert outcome.rows() == list(answers([0, 1]))
        assert "set/c.csv has no rows" in outcome.err
    assert tailrace("run tf2 --key id --rows set/a[1].csv").rows() == list(answers([0]))
    os.rename("set/b.jsonl", "set/b")
    assert "give --rows-format" in tailrace("run tf2 --rows set").failure()
    assert tailrace("run tf2 --rows set/b --rows-format JSONL").json()["y"] == 116
    assert "No file matches set/*.tsv" in tailrace("run tf2 --rows set/*.tsv").failure()
    assert "only one level" in tailrace("run tf2 --rows **/*.csv").failure()
    assert tailrace("run tf2 --rows set/*.csv -o set/c.csv").code == 2


def test_rows_that_are_given_twice_are_warned_of(tailrace):
    save("b.csv", numbered([1]))
    outcome = tailrace("run tf2 --key id --rows a.csv --rows=b.csv")
    assert outcome.rows() == list(answers([1]))
    assert "only the last --rows" in outcome.err


def test_a_glob_passes_over_hidden_folders(tailrace):
    for number, folder in enumerate(["day=1", ".ipynb_checkpoints", "_temporary"]):
        os.makedirs(f"_set/{folder}")
        save(f"_set/{folder}/a.csv", numbered([number]))
    for pattern, number in ("_set/*/*.csv", 0), ("_set/*/a.csv", 0), ("_set/_*/*.csv", 2):
        assert tailrace(f"run tf2 --key id --rows {pattern}").rows() == list(answers([number]))


def test_a_glob_starts_in_the_folder_that_has_its_name(tailrace):
    for number, folder in enumerate(["set[12]", "set1"]):
        os.mkdir(folder)
        save(f"{folder}/a.csv", numbered([number]))
    assert tailrace("run tf2 --key id --rows set[12]/*.csv").rows() == list(answers([0]))
    assert tailrace("run tf2 --key id --rows set[13]/*.csv").rows() == list(answers([1]))


@pytest.mark.parametrize("is_remote", [False, True])
def test_partitions_and_folders_that_a_glob_matches(tailrace, bucket, is_remote):
    root = f"{bucket.root}/set" if is_remote else "set"
    for number, folder in enumerate(["a/day=1/hour=1", "a/day=2/hour=1", "b", "b/_temporary"]):
        gfile.makedirs(f"{root}/{folder}")
        save(f"{root}/{folder}/part-0.csv", numbered([number]))
    assert tailrace(f"run tf2 --key id --rows {root}/a/").rows() == list(answers([0, 1]))
    assert tailrace(f"run tf2 --key id --rows {root}/*/").rows() == list(answers([0, 1, 2]))
    assert "set holds the folder a. Choose" in tailrace(f"run tf2 --rows {root}").failure()


def test_a_folder_that_is_named_as_a_file(tailrace):
    save("a.csv", numbered([0]))
    assert tailrace("run tf2 --rows a.csv --key x0 --key x1 --key x2 -o b1.csv/").code == 0
    assert list(contents("b1.csv")) == ["_SUCCESS", "part-000000-000000.csv"]
    assert tailrace("run tf2 --rows b*.csv").json()["y"] == 5
    assert tailrace("run tf2 --rows a.csv -o -").code == 2


@pytest.mark.parametrize("rows", [1, 8])
def test_every_part_has_the_same_columns(tailrace, pa, rows):
    save("a.jsonl", [{"ids": [1], "k": 1}, {"ids": [2], "k": 2}, {"ids": [3, 4], "k": "c"}])
    command = f"run tf2 -s tokens --rows a.jsonl --key k --batch-size 1 --part-rows {rows}"
    for kind, cause in ("csv", "'ids' has shape [2] here"), ("parquet", "'k' has type str"):
        assert f"a.jsonl, row 3: {cause}" in tailrace(f"{command} -o out.{kind}/").failure()
        assert "_SUCCESS" not in contents(f"out.{kind}")


@pytest.mark.parametrize(
    ("second", "flags", "cause"),
    [
        ({"ids": [1, 2]}, "-o b.csv", "'ids' has shape [2] here and shape [1] in the first row"),
        ({"ids": [1, 2]}, "-o b.npz", "'ids' has shape [2] here"),
        ({"ids": [1], "k": "a"}, "--key k -o b.parquet", "'k' has type str"),
        ({"ids": [1], "k": 2**64}, "--key k -o b.parquet", "Key 'k': It does not fit an int64"),
    ],
)
def test_a_row_that_one_file_cannot_take_is_placed(tailrace, pa, second, flags, cause):
    Path("a.jsonl").write_text(f'{{"ids": [1], "k": 1}}\n\n{json.dumps(second)}')
    failure = tailrace(f"run tf2 -s tokens --rows a.jsonl {flags}").failure()
    assert f"a.jsonl, row 3: {cause}" in failure


def test_the_rows_of_one_call_have_the_same_columns(tailrace):
    failure = tailrace("run tf1 -s sparse -o a.csv -i", '["a b", "c"]').failure()
    assert "Row 2 of the results: 'ragged' has shape [1] here" in failure


def test_a_comma_within_a_heading_is_no_padding(tailrace):
    Path("a.csv").write_text('id,x0,x1,x2,"Weight, kg"\n a ,1,2,3,4\n')
    assert tailrace("run tf2 --rows a.csv --key id").json()["id"] == " a "
    Path("a.csv").write_text('id, x0, x1, x2, "Weight, kg"\n a , 1, 2, 3, 4\n')
    assert tailrace("run tf2 --rows a.csv --key id").json()["id"] == "a"


def test_a_glob_in_a_bucket(tailrace, bucket):
    for number, kind in enumerate(FORMATS):
        save(f"{bucket.root}/in/{number}.{kind}", numbered([number]))
    command = f"run tf2 --rows {bucket.root}/in/* --key id -o {bucket.root}/out"
    assert tailrace(command).code == 0
    assert "holds finished results" in tailrace(command).failure()
    assert finished(f"{bucket.root}/out") == list(answers(range(4)))


@pytest.mark.parametrize(
    ("kind", "place"),
    [("csv", "row 12"), ("jsonl", "row 11"), ("parquet", "row 11"), ("tfrecord", "record 11")],
)
def test_a_bad_row_is_placed_and_leaves_no_mark(tailrace, kind, place):
    rows = numbered(range(14))
    rows[10]["x1"] = None if kind == "parquet" else "?"
    save(f"a.{kind}", numbered(range(3)))
    save(f"b.{kind}", rows)
    assert f"b.{kind}, {place}: " in tailrace(f"run tf2 --rows ?.{kind} {SMALL} -o out").failure()
    assert [data.count(b"\n") for data in contents("out").values()] == [3, 4, 4]
    assert "and no _SUCCESS" in tailrace(f"run tf2 --rows a.{kind} -o out").failure()


def test_the_row_that_the_model_refuses_is_found(tailrace):
    save("a.tfrecord", [{"age": 1.5}, {"age": 2.5}, {"city": "Oslo"}, {"age": 3.5}])
    assert "a.tfrecord, record 3: " in tailrace("run tf1 -s examples --rows a.tfrecord").failure()


def test_the_first_fault_is_the_one_told(tailrace):
    Path("a.csv").write_text('x0,x1,x2\n1,2,3\n1,?,3\n1,2,"3\n')
    assert "row 3: Column 'x1'" in tailrace("run tf2 --rows a.csv -o out").failure()


@pytest.mark.parametrize("flags", ["", "--ray"])
def test_a_csv_is_read_as_a_whole_however_it_is_cut(tailrace, pools, flags):
    def run(name, *cells):
        rows = "".join(f'"a\n{cell};\n";{cell};0;0\n\n' for cell in cells)
        Path("a.csv").write_text(f"Title\nid;x0;x1;x2\n{rows}")
        return tailrace(f"run tf2 --rows a.csv --batch-size 1 --part-rows 1 -o {name} {flags}")

    assert run("one", "1", "0,5", "2", "1,125").code == 0
    assert [row["y"] for row in finished("one")] == [1, 0.5, 2, 1.125]
    assert "row 7: Column 'x0': The comma" in run("two", "1", "1,125", "0,5").failure()
    assert "row 11: Column 'x0': The file has both" in run("three", "0,5", "1", "0.5").failure()


def test_records_go_whole_to_a_model_that_parses_them(tailrace):
    save("a.tfrecord", [{"id": 2**62 + 1, "age": 1.5}])
    outcome = tailrace("run tf1 -s examples --rows a.tfrecord --key id")
    assert outcome.json() == {"id": 2**62 + 1, "age": 1.5, "city": "nowhere"}
    assert outcome.err == ""
    assert "'data' from the whole records" in tailrace("run tf2 -s echo --rows a.tfrecord").err
    Path("b.tfrecord").write_bytes(frame_record(b"\xff\xff"))
    assert tailrace("run tf2 -s echo --rows b.tfrecord").json() == {"data": {"b64": "//8="}}
    save("c.tfrecord", [{"data": "a"}, {"other": "b"}])
    assert "record 2: Found no column" in tailrace("run tf2 -s echo --rows c.tfrecord").failure()


@pytest.mark.parametrize("kind", ["parquet", "tfrecord"])
def test_lists(tailrace, kind):
    save(f"a.{kind}", [{"ids": [2**60, 1]}, {"ids": [5]}])
    rows = tailrace(f"run tf2 -s tokens --rows a.{kind}").rows()
    assert rows == [{"ids": [2**60, 1], "total": 2**60 + 1}, {"ids": [5], "total": 5}]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.tfrecord", (frame_record(example({"x": [1, 2, 3]})) * 3)[:-1], "record 3 is cut short"),
        ("a.tfrecord", frame_record(b"\xff"), "record 1: It is not a whole Example"),
        ("a.csv.gz", b"x0,x1,x2\n", "a.csv.gz is not whole gzip data"),
        ("a.parquet", b"x0,x1,x2\n", "a.parquet cannot be read as Parquet"),
    ],
)
def test_damaged_files(tailrace, pa, name, data, message):
    Path(name).write_bytes(data)
    assert message in tailrace(f"run tf2 --rows {name}").failure()


@pytest.mark.parametrize("kind", ["csv", "tfrecord"])
def test_gzip_without_its_ending(tailrace, kind):
    save(f"a.{kind}.gz", numbered(range(3)))
    os.rename(f"a.{kind}.gz", f"a.{kind}")
    command = f"run tf2 --rows a.{kind} --key id"
    assert "--rows-format" in tailrace(command).failure()
    assert tailrace(f"{command} --rows-format {kind}.gz").rows() == list(answers(range(3)))


@pytest.mark.parametrize("name", ["a.parquet.gz", "a.parquet.gzip", "a.gz.parquet"])
def test_parquet_that_is_named_for_its_compression(tailrace, pa, pq, name):
    pq.write_table(pa.Table.from_pylist(numbered([1])), name, compression="gzip")
    assert tailrace(f"run tf2 --rows {name} --key id").rows() == list(answers([1]))


def test_parquets_checksums_are_checked(tailrace, pa, pq):
    table = pa.table({"data": ["sound"]})
    pq.write_table(table, "a.parquet", compression="none", write_page_checksum=True)
    Path("a.parquet").write_bytes(Path("a.parquet").read_bytes().replace(b"sound", b"found"))
    assert "checksum" in tailrace("run tf2 -s echo --rows a.parquet").failure()


def test_parquets_partitions_are_columns(tailrace, pa, pq):
    table = pa.table({"city": ["a/b c", None], "age": [2, 3], "rate": [1.5, 1.0]})
    pq.write_to_dataset(table[:1], "set", ["city", "age"])
    found = tailrace("run tf2 -s people --rows set --key age").json()
    assert found == {"age": "2", "city": "a/b c", "score": 3}
    assert tailrace("run tf2 -s echo --rows set --columns city").json() == {"data": "a/b c"}
    pq.write_to_dataset(table[1:], "null", ["city"])
    assert "row 1: Input 'city'" in tailrace("run tf2 -s people --rows null").failure()


def test_an_index_that_pandas_keeps_as_a_range(tailrace, pa):
    index = {"kind": "range", "name": "id", "start": 10, "stop": 20, "step": 2}
    metadata = {"pandas": json.dumps({"index_columns": [index]})}
    save("a.parquet", table := pa.table({"x": [[1, 2, 3]] * 5}, metadata=metadata))
    rows = tailrace("run tf2 --rows a.parquet --key id --batch-size 2").rows()
    assert [row["id"] for row in rows] == [10, 12, 14, 16, 18]
    save("a.parquet", table[1:])
    assert "no column for the key 'id'" in tailrace("run tf2 --rows a.parquet --key id").failure()


def test_keys_are_exact(tailrace):
    keys = ["007", "1e3", " é\n", "", 2**53 + 1, -(2**70), {"b64": "/wA="}, 0.1, True]
    save("a.jsonl", [{"x": [1, 2, 3], "k": key} for key in keys])
    found = [row["k"] for row in tailrace("run tf2 --rows a.jsonl --key k").rows()]
    assert json.dumps(found) == json.dumps(keys)
    Path("a.csv").write_text("length,ID,width,height\n1,007,2,3\n1,-5,2,3\n")
    assert tailrace("run tf2 --rows a.csv --key id -o b.csv").code == 0
    rows = list(csv.DictReader(Path("b.csv").read_text().splitlines()))
    assert [(row["id"], row["y"]) for row in rows] == [("007", "321.0"), ("-5", "321.0")]
    Path("a.csv").write_text("x0,x1,x2\n01,2,3\n")
    assert tailrace("run tf2 --rows a.csv --key x0").json()["x0"] == "01"


def test_parquet_keys_keep_their_types(tailrace, pa, pq):
    keys = {
        "big": pa.array([2**64 - 1], pa.uint64()),
        "small": pa.array([7], pa.int16()),
        "raw": pa.array([b"\xff\0"]),
        "text": pa.array(["007"]).dictionary_encode(),
        "day": pa.array([datetime.date(2026, 1, 2)]),
        "sum": pa.array([decimal.Decimal("1.10")]),
    }
    save("a.parquet", pa.table({"x": [[decimal.Decimal("1.5"), 2, 3]], **keys}))
    flags = [f"--key={name}" for name in keys]
    assert tailrace("run tf2 --rows a.parquet -o out --output-format parquet", *flags).code == 0
    table = pq.read_table("out")
    assert [list(row.values()) for row in table.to_pylist()] == [
        [2**64 - 1, 7, b"\xff\0", "007", "2026-01-02", "1.10", [3, 4, 6], 321.5]
    ]
    assert table.schema.types[:4] == [pa.uint64(), pa.int16(), pa.binary(), pa.string()]
    assert table.schema.field("y").type == pa.float32()


def test_parquet_holds_every_kind_of_output(tailrace, pq):
    Path("a.jsonl").write_text('"a b"\n""\n')
    assert tailrace("run tf1 -s sparse --rows a.jsonl -o a.parquet").code == 0
    first, second = pq.read_table("a.parquet").to_pylist()
    assert (first["ragged"], second["ragged"]) == ([b"a", b"b"], [])
    assert first["sparse"] == {"indices": [[0], [1]], "values": [b"a", b"b"], "dense_shape": [2]}
    assert tailrace("run tf2 -i [[1,2,3],[0,0,1]] -o b.parquet").code == 0
    assert pq.read_table("b.parquet")["y"].to_pylist() == [321, 100]
    assert "cannot hold 'complex'" in tailrace("run tf2 -s odd -i 1 -o c.parquet").failure()


def test_a_group_of_empty_ragged_rows_takes_the_columns_type(tmp_path, monkeypatch, pq):
    from tailrace._cli.outputs import parquet

    monkeypatch.setattr(parquet, "_GROUP_ROWS", 1)
    parquet.write(tmp_path / "a", [{"y": [np.int32([1, 2])]}, {"y": []}])
    assert pq.read_table(tmp_path / "a")["y"].to_pylist() == [[[1, 2]], []]


@pytest.mark.parametrize(
    ("key", "flags", "message"),
    [
        (None, "--key k", "row 1: Key 'k': It has no value"),
        ([1], "--key k", "row 1: Key 'k': It holds [1]"),
        ("=1+1", "--key k -o b.csv", "row 1: Key 'k': A spreadsheet"),
        (1, "--key id", "row 1: Found no column for the key 'id'"),
        (1, "--key y", "the name of one of the outputs"),
    ],
)
def test_bad_keys(tailrace, key, flags, message):
    save("a.jsonl", [{"x": [1, 2, 3], "k": key}])
    assert message in tailrace(f"run tf2 --rows a.jsonl {flags}").failure()


def test_nothing_in_the_way_is_touched(tailrace):
    save("a.csv", numbered([1]))
    Path("notes").write_text("mine")
    before = sorted(os.listdir("tf2"))
    assert "notes is a file" in tailrace("run tf2 --rows a.csv -o notes").failure()
    assert "new or empty folder" in tailrace("run tf2 --rows a.csv -o tf2").failure()
    assert (Path("notes").read_text(), sorted(os.listdir("tf2"))) == ("mine", before)


def test_a_log_gets_lines_of_progress(tailrace, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    save("a.parquet", numbered(range(8)))
    lines = tailrace(f"run tf2 --rows a.parquet {SMALL} -o out").err.splitlines()
    assert lines[:2] == ["50%, 4 rows", "100%, 8 rows"]


@pytest.mark.parametrize(
    ("words", "address"),
    [
        ("--ray tf2 --rows a.csv -o out", "local"),
        ("tf2 --ray --rows a.csv -o out", "local"),
        ("tf2 --rows a.csv -o out --ray", "local"),
        ("--ray auto tf2 --rows a.csv -o out", "auto"),
        ("tf2 --rows a.csv --ray 127.0.0.1:6379 -o out", "127.0.0.1:6379"),
        ("--ray=[::1]:6379 tf2 --rows a.csv -o out", "[::1]:6379"),
        ("--ray --rows a.csv -o --ray -- tf2", "local"),
    ],
)
def test_the_address_is_optional(tailrace, pools, words, address):
    save("a.csv", numbered([1]))
    assert tailrace(f"run --actors 3 --cpus 2 --gpus 0.5 {words}").code == 0
    assert pools == [(address, 3, 2, 0.5)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--ray", "--ray needs --rows"),
        ("--rows '' -i [1,2,3]", "--rows is empty"),
        ("--rows a.csv b.csv", "such as 'b.csv'. Quote a glob"),
        ("--rows a.csv -o out --ray localhost", "such as 'localhost'"),
        ("--rows a.csv --ray", "--ray needs a folder"),
        ("--rows a.csv --ray -o b.csv", "--ray needs a folder"),
        ("--rows a.csv -o b.csv --output-format csv", "--output-format needs a folder"),
        ("--rows a.csv -o b.txt", "--output must end in"),
        ("--rows a.csv -o out --output-format npz", "--output-format must be"),
        ("--rows a.csv -o out --rows-format xlsx", "--rows-format must be"),
        ("--rows a.csv -o out --overwrite", "does not empty a folder"),
        ("--rows a.csv -o b.npz --key id", "cannot hold --key"),
        ("--rows a.csv -o out --gpus 1", "--gpus needs --ray"),
        ("--rows a.csv -o out --ray --gpus 1.5", "whole number"),
        ("--rows a.csv -o out --ray --sandbox", "cannot be used together"),
        ("--rows a.csv -o out --ray --timeout 1", "only with --sandbox"),
        ("--rows a.csv -o out --ray ray://127.0.0.1:1", "does not run over"),
        ("--rows a.csv -o out --ray=head", "takes HOST:PORT"),
    ],
)
def test_wrong_usage(tailrace, pools, words, message):
    outcome = tailrace(f"run tf2 {words}")
    assert (outcome.code, pools) == (2, [])
    assert message in " ".join(outcome.err.replace("│", "").split())


@pytest.mark.parametrize(
    ("words", "extra"),
    [("a.csv -o out --ray", "ray"), ("a.parquet", "parquet"), ("a.csv -o b.parquet", "parquet")],
)
def test_a_missing_extra_is_named(tailrace, monkeypatch, words, extra):
    for module in ("ray", "pyarrow"):
        monkeypatch.setitem(sys.modules, module, None)
    Path("a.parquet").touch()
    assert f"pip install '.[{extra}]'" in tailrace(f"run tf2 --rows {words}").failure()
