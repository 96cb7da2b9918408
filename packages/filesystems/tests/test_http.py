"""http://, from servers that do and do not serve ranges."""

import functools
import http.server
import os
import random

import pytest

import stores
from tailrace_base import errors
from tailrace_filesystems import gfile, open_binary, read_bytes, write_bytes
from tailrace_filesystems._remote import http as backend

DATA = random.Random(0).randbytes(300_000)


class Plain(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class Ranged(Plain):
    def do_GET(self):
        if "Range" not in self.headers or not os.path.isfile(
            path := self.translate_path(self.path)
        ):
            return super().do_GET()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        data = (whole := read_bytes(path))[first : last + 1]
        self.send_response(206 if data else 416)
        self.send_header("Content-Range", f"bytes {first}-{first + len(data) - 1}/{len(whole)}")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)


@pytest.fixture(params=[Plain, Ranged])
def site(request, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/a file").write_bytes(DATA)
    (tmp_path / "empty").touch()
    handler = functools.partial(request.param, directory=tmp_path)
    with (
        stores.serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server,
        stores.serving(stores.Proxy(server.server_address)) as proxy,
    ):
        yield proxy


def test_reading(site):
    path = f"{site.url}/folder/a file"
    assert read_bytes(path) == DATA
    assert read_bytes(f"{site.url}/empty") == b""
    assert gfile.stat(path).length == len(DATA)
    with open_binary(path) as file:
        file.seek(200_000)
        assert file.read(10) == DATA[200_000:200_010]


def test_opening_again_downloads_nothing_again(site, tmp_path):
    def piece():
        with open_binary(f"{site.url}/folder/a file") as file:
            return file.read(10)

    assert piece() == DATA[:10]
    site.reset()
    assert [piece(), piece()] == [DATA[:10]] * 2
    assert len(site.ranges()) == len(site.requests)
    (tmp_path / "folder/a file").write_bytes(b"changed")
    assert gfile.stat(f"{site.url}/folder/a file").length == 7 and piece() == b"changed"


def test_looking(site):
    assert gfile.isdir(f"{site.url}/folder") and not gfile.exists(f"{site.url}/missing")
    assert gfile.glob(f"{site.url}/*/a*") == [f"{site.url}/folder/a file"]


def test_nothing_is_written(site):
    with pytest.raises(errors.UnimplementedError, match="cannot be written"):
        write_bytes(f"{site.url}/new", b"")


def test_passing_failures_are_repeated_and_lasting_ones_raised(site, monkeypatch):
    monkeypatch.setattr(backend, "_WAITS", (0, 0))
    site.fault = lambda count, *request: (None, 503, "lose")[count % 3]
    assert read_bytes(f"{site.url}/folder/a file") == DATA
    for status, error in ((503, errors.UnavailableError), (401, errors.UnauthenticatedError)):
        site.fault = lambda *request, status=status: status
        with pytest.raises(error, match="empty"):
            gfile.exists(f"{site.url}/empty")


def test_a_body_that_is_cut_short_is_fetched_again(site, monkeypatch):
    monkeypatch.setattr(backend, "_WAITS", (0, 0))
    site.fault = lambda count, *request: "cut" if count == 2 else None
    assert read_bytes(f"{site.url}/folder/a file") == DATA
