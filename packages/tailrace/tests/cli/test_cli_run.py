"""One call. tools/make_cli_fixtures.py has the arithmetic of each model."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

PIXELS = np.arange(18).reshape(1, 2, 3, 3) * 10


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tf2 --input x=[[1,2,3]]", {"y": [321], "twice": [[2, 4, 6]]}),
        ("tf2/saved_model.pb -i [0.1,0,0]", {"y": [0.1], "twice": [[0.2, 0, 0]]}),
        ("tf2 -s people -i city=a=é -i age=3.0 -i rate=2", {"city": ["a=é"], "score": [6]}),
        ("tf2 -s echo -i 007", {"data": ["007"]}),
        ("tf2 -s echo -i 'is 1=1?'", {"data": ["is 1=1?"]}),
        ("""tf2 -s echo -i '["a", {"b64": "/w=="}]'""", {"data": ["a", {"b64": "/w=="}]}),
        (
            "tf2 -s tokens -i [9007199254740993,0.0]",
            {"ids": [[2**53 + 1, 0]], "total": [2**53 + 1]},
        ),
        ("""tf2 -s pair -i '["NaN", -Infinity]'""", {"y": ["NaN", "-Infinity"]}),
        ("tf2 -s image -i picture.png", {"image": PIXELS.tolist()}),
        ("tf2 -s audio -i audio=sound.wav", {"audio": [[0, 0.5, -0.25]]}),
        ("""tf1 -s examples -i '{"age": 2.0}'""", {"age": [2], "city": ["nowhere"]}),
        (
            "tf1 -s examples --input_examples \"examples=[{'age': [1.5], 'city': ['a;b']}]\"",
            {"age": [1.5], "city": ["a;b"]},
        ),
        ("tf1 --input_exprs x=np.arange(4).reshape(2,2)*2", {"y": [[20.5], [64.5]]}),
        ("tf1 --tags train,gpu --fetch y:0 -i x:0=[1,2]", {"y:0": [[21.5]]}),
        ("frozen.pb -i [1,2]", {"y:0": [[21.5]]}),
        ("frozen.pb --fetch y -i product=[[3]] -i bias=1", {"y": [[4]]}),
        ("checkpoint/model --fetch y,weights -i [1,2]", {"y": [[21.5]], "weights": [[1], [10]]}),
        (
            "tf2 -s odd -i 1.5",
            {
                "complex": {"real": 1.5, "imag": -1.5},
                "bfloat16": 1.5,
                "limits": ["Infinity", "-Infinity", "NaN"],
                "=[bold]\x1b[31m": True,
            },
        ),
        (
            """tf1 -s sparse -i '["a b", "c"]'""",
            {
                "ragged": [["a", "b"], ["c"]],
                "sparse": {
                    "indices": [[0, 0], [0, 1], [1, 0]],
                    "values": ["a", "b", "c"],
                    "dense_shape": [2, 2],
                },
            },
        ),
    ],
)
def test_result(tailrace, command, expected):
    assert tailrace(f"run {command}").json() == expected


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tf2", "Give --input NAME=VALUE for 'x', float32 [?, 3]"),
        ("tf2 -i z=1", "There is no input 'z'. The model takes 'x', float32 [?, 3]"),
        ("tf2 -i [1,2]", "must be float32 [?, 3], but has shape [2]"),
        ("tf2 -s pair -i [1,2,3]", "must be float32 [2], but has shape [3]"),
        ("tf2 -i [[1,2,3],[1]]", "lists differ in length"),
        ("tf2 -i [1,2,null]", "but holds None"),
        ("tf2 -i [1,2,1e39]", "cannot hold 1e+39"),
        ("tf2 -i [1,2", "is not JSON"),
        ("tf2 -i [1,2,3] -i x=[1,2,3]", "given twice"),
        ("tf2 -s tokens -i [1.5]", "int64 [?, ?], which cannot hold 1.5"),
        ("tf2 -s people -i age=3000000000", "must be int32 [?]"),
        ("tf2 -s people -i 1", "Name the input"),
        ("tf2 -s echo -i cat.jpg", "There is no file cat.jpg"),
        ("tf2 -s echo -i [1]", "must be string [?], but holds 1"),
        ("tf2 -i frozen.pb", "cannot be read as float32 [?, 3]"),
        ("tf2 -i " + "[" * 100_000, "nested too deeply"),
        ("tf2 -i [1,2,3] -o no/out.csv", "there is no folder"),
        ("tf1 -s sparse -i a -o out.npz", "not a dense array"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input(tailrace, command, message):
    assert message in tailrace(f"run {command}").failure()


def test_a_file_for_a_string_is_its_bytes(tailrace):
    Path("note.txt").write_bytes("ü\r\n\x9b\0".encode())
    outcome = tailrace("run tf2 -s echo -i note.txt")
    assert outcome.json() == {"data": ["ü\r\n\x9b\0"]}
    assert "\x9b" not in outcome.out
    assert "zero byte" in tailrace("run tf2 -s echo -i note.txt -o out.npz").failure()


def test_numpy_files(tailrace):
    np.save("x.npy", np.array([[1, 2]], ">f8"))
    np.savez("both.npz", a=[[1, 2]], b=[[3, 4]])
    np.save("words.npy", ["é", "b"])
    assert tailrace("run tf1 -i x.npy").json() == {"y": [[21.5]]}
    assert tailrace("run tf1 --inputs x=both.npz[b]").json() == {"y": [[43.5]]}
    assert tailrace("run tf1 --inputs x=x.npy --input_exprs x=[0,0]").json() == {"y": [[0.5]]}
    assert tailrace("run tf2 -s echo -i words.npy").json() == {"data": ["é", "b"]}
    assert "holds ['a', 'b']" in tailrace("run tf1 --inputs x=both.npz").failure()


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled(tailrace):
    np.save("x.npy", np.array([Trap()]))
    np.savez("x.npz", x=np.array([Trap()]))
    for name in ("x.npy", "x.npz"):
        assert "never loaded" in tailrace(f"run tf1 --inputs x={name}").failure()
    assert not Path("unpickled").exists()


def test_an_npy_file_that_claims_too_much(tailrace):
    with open("x.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (2**40, 2)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "DataLossError" in tailrace("run tf1 -i x.npy").failure()


def test_output_files(tailrace):
    for suffix in ("npz", "csv", "jsonl"):
        assert tailrace(f"run tf2 -i [[1,2,3],[0,0,1]] -o out.{suffix}") == (0, "", "")
    with np.load("out.npz") as arrays:
        assert (arrays["y"].dtype, arrays["y"].tolist()) == (np.float32, [321, 100])
    assert list(csv.reader(Path("out.csv").read_text().splitlines())) == [
        ["twice[0]", "twice[1]", "twice[2]", "y"],
        ["2.0", "4.0", "6.0", "321.0"],
        ["0.0", "0.0", "2.0", "100.0"],
    ]
    assert Path("out.jsonl").read_text().endswith('"y": [321.0, 100.0]}\n')


def test_outdir(tailrace):
    command = "run --dir tf1 --tag_set serve --signature_def serving_default --outdir a/b"
    saved = Path("a/b/y.npy")
    assert f"Output y is saved to {saved}" in tailrace(command, "--input_exprs", "x=[[1,2]]").out
    assert "Add --overwrite" in tailrace(command, "--input_exprs", "x=[[0,0]]").failure()
    assert np.load(saved).tolist() == [[21.5]]
    assert tailrace(command, "--input_exprs", "x=[[0,0]]", "--overwrite").code == 0
    assert np.load(saved).tolist() == [[0.5]]
    assert os.listdir("a/b") == ["y.npy"]
