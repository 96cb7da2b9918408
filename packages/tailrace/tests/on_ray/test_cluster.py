"""`--ray ADDRESS` gives what a single process does: the same files, and the same messages."""

import os
from pathlib import Path

import numpy as np
import pytest

from row_files import FORMATS, answers, contents, finished, numbered, save

SMALL = "--batch-size 2 --part-rows 4"


@pytest.fixture
def both(run, cluster):
    def both(words):
        alone = run(f"{words} -o out")
        os.rename("out", "alone")
        assert run(f"--ray {cluster} {words} -o out") == alone
        if alone[0] == 0:
            assert contents("out") == contents("alone")
        return alone

    return both


def test_every_format(both):
    for number, kind in enumerate([*FORMATS, "jsonl.gz"]):
        save(f"in{number}.{kind}", numbered(range(10 * number, 10 * number + 10)))
    Path("in9.csv").touch()
    code, lines = both(f"tf2 --rows in* --key id {SMALL}")
    assert (code, lines[0]) == (0, "Warning: in9.csv has no rows of data.")
    assert finished("out") == list(answers(range(50)))


def test_an_untidy_csv_and_other_flags(both):
    rows = "".join(f'"0{n}\r\n;";{n},125\r\n;\r\n' for n in range(1, 20))
    Path("a.csv").write_text(f"\ufeffRates\r\nID;Rate\r\n00;0,5\r\n{rows}Total;1")
    np.save("age.npy", np.int32([2]))
    flags = f"-s people -i city=X -i age=age.npy --key id --output-format parquet {SMALL}"
    code, lines = both(f"tf2 --rows a.csv {flags}")
    assert code == 0
    assert "row 61 looks like a row of totals" in lines[0]
    table = pytest.importorskip("pyarrow.parquet").read_table("out")
    assert table["id"].to_pylist()[:2] == ["00", "01\r\n;"]
    assert table["score"].to_pylist() == [1, *(2 * n + 0.25 for n in range(1, 20)), 2]


def test_the_first_bad_row_is_the_one_message(both):
    rows = numbered(range(400))
    rows[301]["x1"] = rows[305]["x2"] = "?"
    save("a.csv", rows)
    Path("b.csv").write_text("no header")
    message = "InvalidArgumentError: a.csv, row 303: Column 'x1': '?' is not a number."
    assert both(f"tf2 --rows ?.csv {SMALL}") == (1, [message])
    assert contents("out").items() >= contents("alone").items()
    assert all(name.startswith("part-") for name in os.listdir("out"))


def test_a_damaged_file(both):
    save("a.tfrecord", numbered(range(30)))
    os.truncate("a.tfrecord", os.path.getsize("a.tfrecord") - 1)
    message = "DataLossError: a.tfrecord, record 30 is cut short."
    assert both(f"tf2 --rows a.tfrecord {SMALL}") == (1, [message])


def test_no_rows(both):
    Path("a.csv").touch()
    assert both("tf2 --rows a.csv") == (1, ["InvalidArgumentError: a.csv has no rows of data."])


def test_a_row_that_the_model_refuses(both):
    save("a.tfrecord", [{"age": 1.5}] * 70 + [{"city": "Oslo"}, {"age": 1.5}])
    code, (message,) = both("tf1 -s examples --rows a.tfrecord --part-rows 64")
    assert code == 1
    assert message.startswith("InvalidArgumentError: a.tfrecord, record 71: ")


def test_what_a_cluster_lacks(run, cluster):
    save("a.csv", numbered([1]))
    code, (message,) = run(f"tf2 --rows a.csv -o out --ray {cluster} --gpus 1")
    assert code == 1
    assert "2 CPUs and 0 GPUs, which is room for 0 actors" in message
    code, (message,) = run("tf2 --rows a.csv -o out --ray 127.0.0.1:1")
    assert code == 1
    assert "Found no Ray at 127.0.0.1:1" in message
    code, lines = run(f"tf2 --rows a.csv -o out --key id --ray {cluster} --actors 3")
    assert (code, finished("out")) == (0, list(answers([1])))
    assert "room for 2 actors" in lines[0]
