"""Every path of the command line may be a URI."""

import http.server
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import stores
from tailrace_filesystems import files_in, gfile, open_binary, read_bytes, write_bytes

DIGITS = Path(__file__).parents[4] / "examples/digits"
ANSWERS = json.loads((DIGITS / "answers.json").read_text())  # TensorFlow's.


def upload(folder, root):
    for name in files_in(folder):
        gfile.copy(gfile.join(folder, name), gfile.join(root, name))


@pytest.fixture
def ram(tailrace):
    """The test models, at the top of ram:// too."""
    upload(".", "ram://")
    before = sorted(os.listdir())
    yield
    gfile.rmtree("ram://")
    assert sorted(os.listdir()) == before


def test_the_example_runs_from_a_bucket_and_into_it(tailrace, bucket):
    root = bucket.root
    upload(DIGITS / "model", f"{root}/model")
    upload(DIGITS / "samples", f"{root}/day=1")
    result = tailrace(f"run {root}/model -i {root}/day=1/two.png").json()
    assert result == {"label": ["two"], "confidence": [pytest.approx(1, 1e-4)]}
    tailrace(f"run {root}/model -s pixels --rows {root}/day=1/digits.csv -o {root}/y.jsonl").rows()
    rows = list(map(json.loads, read_bytes(f"{root}/y.jsonl").splitlines()))
    assert [row["label"] for row in rows] == ANSWERS["rows"]["label"]
    assert [row["confidence"] for row in rows] == pytest.approx(ANSWERS["rows"]["confidence"], 1e-4)
    assert tailrace(f"strip {root}/model {root}/lean").code == 0
    assert len(tailrace(f"show {root}/lean --json").json()["variables"]) == 6
    assert tailrace(f"run {root}/lean -i {root}/day=1/six.png").json()["label"] == ["six"]
    failure = tailrace(f"run tf2 -i [1,2,3] -o {bucket.scheme}://absent/y.csv").failure()
    assert f"{bucket.scheme}://absent" in failure


@pytest.mark.parametrize("has_listings", [True, False])
def test_the_example_runs_from_a_static_web_server(tailrace, has_listings):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=DIGITS)

        def list_directory(self, path):
            return super().list_directory(path) if has_listings else self.send_error(404)

        def log_message(self, *arguments):
            asked.append(self.path)

    asked = []
    with stores.serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        assert tailrace(f"run {url}/model -i {url}/samples/six.png").json()["label"] == ["six"]
        shown = tailrace(f"show {url}/model --json")
        assert (len(shown.json()["variables"]), shown.err) == (6, "")
        rows = tailrace(f"run {url}/model -s pixels --rows {url}/samples/digits.csv?key=1").rows()
        assert [row["label"] for row in rows] == ANSWERS["rows"]["label"]
        asked.clear()
        assert tailrace(f"run tf2 -s echo -i {url}/README.md").json()["data"] == [
            f"{url}/README.md"
        ]
        assert not asked


@pytest.mark.parametrize(
    "command",
    [
        "run {}frozen.pb -i x=[[1,2]]",
        "run {}checkpoint --fetch y -i x=[[1,2]]",
        "run {}checkpoint/model.meta --fetch y -i x=[[1,2]]",
        "run {}tf2/saved_model.pb -s audio -i {}sound.wav",
        "run {}tf2 -s image -i image={}picture.png",
        "run {}tf2 -s echo -i {}saved_model_cli.json",
        "run {}tf2 -s echo -i {}frozen.pb",
        "show --dir {}tf1 --all",
    ],
)
def test_a_uri_gives_what_the_path_does(tailrace, ram, command):
    local = tailrace(command.replace("{}", ""))
    assert local.code == 0
    for root in ("ram://", f"file://{os.getcwd()}/"):
        assert tailrace(command.replace("{}", root)) == local


def test_arrays_come_from_uris_and_go_to_them(tailrace, ram):
    assert tailrace("run tf2 -i [1,2,3] --outdir ram://out").code == 0
    assert "Add --overwrite" in tailrace("run tf2 -i [1,2,3] --outdir ram://out").failure()
    assert tailrace("run tf2 --inputs x=ram://out/twice.npy -o ram://y.npz").code == 0
    with open_binary("ram://y.npz") as file:
        assert np.load(file)["twice"].tolist() == [[4, 8, 12]]
    assert tailrace("run tf2 -i ram://y.npz[twice]").json()["twice"] == [[8, 16, 24]]
    assert tailrace("bench ram://tf2 -i ram://out/twice.npy --seconds 0").code == 0
    assert tailrace("strip ram://frozen.pb ram://lean.pb").code == 0
    assert tailrace("run ram://lean.pb -i x=[[1,2]]") == tailrace("run frozen.pb -i x=[[1,2]]")


def test_rows_name_files_beside_them_or_anywhere(tailrace, ram, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    write_bytes("ram://set/x.json", b"[1, 2, 3]")
    Path("tf2/x.json").write_text("[1, 2, 3]")
    names = ["x.json", "../set/./x.json", "ram://set/x.json", os.path.abspath("tf2/x.json")]
    write_bytes("ram://set/rows.csv", "\n".join(["x", *names]).encode())
    rows = tailrace("run tf2 --rows ram://set/rows.csv").rows()
    assert [row["twice"] for row in rows] == [[2, 4, 6]] * 4


def test_a_failure_leaves_the_output_as_it_was(tailrace, ram):
    write_bytes("ram://y.csv", b"old")
    write_bytes("ram://rows.jsonl", b"[1, 2, 3]\n" * 5 + b"[1,\n")
    command = "run tf2 --rows ram://rows.jsonl --batch-size 1 -o"
    assert "ram://rows.jsonl, row 6" in tailrace(command, "ram://y.csv").failure()
    assert read_bytes("ram://y.csv") == b"old"
    assert tailrace(command, "ram://rows.jsonl").code == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("ram://absent", "ram://absent does not exist"),
        ("tf2 -i ram://absent.npy", "There is no file ram://absent.npy"),
        ("tf2 --rows ram://absent.csv", "There is no file ram://absent.csv"),
        ("tf2 -i ram://frozen.pb", "ram://frozen.pb cannot be read as"),
    ],
)
def test_errors_name_the_uri(tailrace, ram, words, cause):
    assert cause in tailrace(f"run {words}").failure()
