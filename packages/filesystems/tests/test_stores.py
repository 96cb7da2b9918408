"""What S3 and GCS do beyond the contract: how many requests they make, and when those fail."""

import concurrent.futures
import itertools
import logging
import os
import random
import tempfile
import threading

import pytest

import stores
from tailrace_base import errors
from tailrace_filesystems import files_in, gfile, open_binary, read_bytes, write_bytes
from tailrace_filesystems._registry import locate
from tailrace_filesystems._remote import caches, objects, reading

MIB = 1 << 20
DATA = random.Random(0).randbytes(3 * MIB + 5)


@pytest.fixture
def settings(monkeypatch):
    def apply(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"GCS_{name}", str(value))
        caches._from_settings.cache_clear()

    yield apply
    caches._from_settings.cache_clear()


@pytest.fixture
def stored(bucket):
    write_bytes(path := f"{bucket.root}/data", DATA)
    bucket.proxy.reset()
    return path


def behind_our_back(path, data):
    locate(path)[0].client.pipe_file(path, data)


def small_reads(path, count, seed):
    draw = random.Random(seed)
    with gfile.GFile(path, "rb") as file:
        for start in (draw.randrange(len(DATA)) for _ in range(count)):
            file.seek(start)
            assert file.read(100) == DATA[start : start + 100]


def test_with_the_cache_each_block_is_fetched_once(bucket, stored, settings):
    settings(READ_CACHE_BLOCK_SIZE_MB=1, READ_CACHE_MAX_SIZE_MB=8)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(small_reads, [stored] * 4, [250] * 4, range(4)))
    assert read_bytes(stored) == DATA
    assert len(bucket.proxy.ranges()) == 4


def test_a_read_larger_than_the_cache_goes_round_it(stored, settings):
    settings(READ_CACHE_BLOCK_SIZE_MB=1, READ_CACHE_MAX_SIZE_MB=2)
    assert read_bytes(stored) == DATA
    assert caches.shared().blocks.size <= MIB


def test_without_the_cache_reading_runs_ahead(bucket, stored, settings):
    settings(READ_CACHE_MAX_SIZE_MB=0)
    with gfile.GFile(stored, "rb") as file:
        assert b"".join(iter(lambda: file.read(300), b"")) == DATA
    assert len(bucket.proxy.ranges()) == 4  # 64 KiB, 256 KiB, 1 MiB, and the rest.


@pytest.mark.parametrize("cache", [0, 8])
def test_a_large_read_is_fetched_in_parallel(bucket, stored, settings, monkeypatch, cache):
    settings(READ_CACHE_BLOCK_SIZE_MB=1, READ_CACHE_MAX_SIZE_MB=cache)
    monkeypatch.setattr(reading, "PIECE", MIB)
    filesystem, together = locate(stored)[0], threading.Barrier(3, timeout=60)
    fetch = filesystem.fetch

    def meeting(path, start, stop):
        if start < 3 * MIB:
            together.wait()
        return fetch(path, start, stop)

    monkeypatch.setattr(filesystem, "fetch", meeting)
    assert read_bytes(stored) == DATA


def test_another_writer_is_seen_once_the_version_has_expired(stored, settings):
    settings(READ_CACHE_MAX_SIZE_MB=8, STAT_CACHE_MAX_AGE=0)
    read_bytes(stored)
    behind_our_back(stored, DATA[::-1])
    assert read_bytes(stored) == DATA[::-1]


@pytest.mark.parametrize("cache", [0, 8])
@pytest.mark.parametrize("new", [b"ab", b"a longer one"])
def test_a_length_that_is_out_of_date_cuts_nothing_short(bucket, settings, cache, new):
    settings(READ_CACHE_MAX_SIZE_MB=cache, STAT_CACHE_MAX_AGE=600)
    write_bytes(path := f"{bucket.root}/file", b"old one")
    with open_binary(path) as file:
        behind_our_back(path, new)
        assert file.read() == new


@pytest.mark.parametrize(("size", "word"), [(0, "is off"), (64, "is on: 64 MiB")])
def test_the_log_tells_whether_the_cache_is_on(settings, caplog, size, word):
    settings(READ_CACHE_MAX_SIZE_MB=size)
    with caplog.at_level(logging.DEBUG, "tailrace"):
        caches.shared()
    assert word in caplog.text


def test_a_setting_that_is_not_a_number(settings):
    settings(READ_CACHE_MAX_SIZE_MB="1G")
    with pytest.raises(errors.InvalidArgumentError, match=r"GCS_READ_CACHE_MAX_SIZE_MB.*'1G'"):
        gfile.exists("memory://file")


def refusing_uploads(count, method, path):
    return 403 if method in ("PUT", "POST") else None


@pytest.mark.parametrize("append_mode", ["", "compose"])
def test_a_failed_upload_can_be_repeated(bucket, monkeypatch, tmp_path, append_mode):
    monkeypatch.setenv("GCS_APPEND_MODE", append_mode)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write_bytes(path := f"{bucket.root}/log", b"old ")
    file = gfile.GFile(path, "a")
    bucket.proxy.fault = refusing_uploads
    for text, finish in (("one ", file.flush), ("two", file.close)):
        file.write(text)
        with pytest.raises(errors.PermissionDeniedError, match="log"):
            finish()
    with pytest.raises(errors.PermissionDeniedError):
        write_bytes(path, b"other")
    assert read_bytes(path) == b"old "
    bucket.proxy.reset()
    file.close()
    assert read_bytes(path) == b"old one two"
    assert gfile.listdir(bucket.root) == ["log"] and not os.listdir(tmp_path)


def test_only_a_change_is_uploaded(bucket):
    with gfile.GFile(f"{bucket.root}/log", "w") as file:
        file.write("text")
        file.flush()
        bucket.proxy.reset()
        file.flush()
    assert bucket.proxy.requests == []


def test_composing_sends_only_what_is_new(start_store, monkeypatch):
    proxy, path = start_store("gs"), f"gs://{stores.BUCKET}/{os.urandom(4).hex()}/log"
    monkeypatch.setenv("GCS_APPEND_MODE", "compose")
    write_bytes(path, b"old ")
    proxy.reset()
    with gfile.GFile(path, "a") as file:
        for word in ("one ", "two"):
            file.write(word)
            file.flush()
        assert file.tell() == 11
    assert not proxy.ranges()
    assert sum("/compose" in url for _, url, _ in proxy.requests) == 2
    assert read_bytes(path) == b"old one two"


def test_a_source_that_fails_leaves_the_target(bucket, tmp_path, monkeypatch):
    def breaking(path):
        yield b"half"
        raise errors.DataLossError("broken")

    write_bytes(path := f"{bucket.root}/file", b"old")
    (tmp_path / "source").touch()
    monkeypatch.setattr(gfile.durable, "chunks_of", breaking)
    with pytest.raises(errors.DataLossError):
        gfile.copy(tmp_path / "source", path, overwrite=True)
    assert read_bytes(path) == b"old"


def test_a_prefix_is_a_directory_without_a_marker(bucket):
    behind_our_back(f"{bucket.root}/a/b/file", b"")
    assert gfile.isdir(f"{bucket.root}/a") and gfile.listdir(f"{bucket.root}/a") == ["b"]
    gfile.remove(f"{bucket.root}/a/b/file")
    assert not gfile.exists(f"{bucket.root}/a")


def test_a_listing_goes_on_past_a_page(bucket, monkeypatch):
    monkeypatch.setattr(objects.ObjectStore._below, "__defaults__", ("", "/", 2))
    for name in "abcde":
        write_bytes(f"{bucket.root}/{name}", b"")
    assert sorted(gfile.listdir(bucket.root)) == list("abcde")


def test_a_pattern_lists_only_what_can_match(bucket, stored):
    assert gfile.glob(f"{bucket.root}/da*") == [stored]
    assert [url.count("%2Fda") + url.count("/da") for _, url, _ in bucket.proxy.requests] == [1]


def test_buckets(bucket):
    assert gfile.isdir(f"{bucket.scheme}://{stores.BUCKET}")
    absent = f"{bucket.scheme}://absent"
    assert not gfile.exists(absent)
    for function in (gfile.makedirs, gfile.listdir, lambda path: write_bytes(path, b"")):
        with pytest.raises(errors.NotFoundError, match="absent"):
            function(f"{absent}/name")
    with pytest.raises(errors.InvalidArgumentError, match="no bucket"):
        gfile.stat(f"{bucket.scheme}:///name")


def test_a_refusal_is_not_taken_for_absence(bucket):
    bucket.proxy.fault = lambda *request: 403
    for function in (gfile.exists, gfile.listdir, lambda path: gfile.glob(f"{path}/*")):
        with pytest.raises(errors.PermissionDeniedError):
            function(bucket.root)


def once(fault, is_meant):
    left = [fault]
    return lambda count, method, path: left.pop() if left and is_meant(method, path) else None


def test_a_body_that_is_cut_short_is_fetched_again(bucket, stored):
    with open_binary(stored) as file:
        bucket.proxy.fault = once("cut", lambda method, path: method == "GET")
        assert file.read() == DATA
    assert len(bucket.proxy.ranges()) == 2


@pytest.mark.parametrize("part", [1, 2])
def test_a_part_whose_answer_is_lost(start_store, monkeypatch, part):
    proxy, path = start_store("gs"), f"gs://{stores.BUCKET}/{os.urandom(4).hex()}"
    monkeypatch.setattr(f"{type(locate(path)[0]).__module__}._PART", 4 * MIB)
    parts = itertools.count(1)
    monkeypatch.setattr(
        proxy, "fault", once("lose", lambda m, _: m == "PUT" and next(parts) == part)
    )
    write_bytes(path, DATA * 2)
    assert read_bytes(path) == DATA * 2


def test_composing_again_after_a_failure_adds_nothing_twice(start_store, monkeypatch):
    start_store("gs").reset()
    monkeypatch.setenv("GCS_APPEND_MODE", "compose")
    write_bytes(path := f"gs://{stores.BUCKET}/{os.urandom(4).hex()}", b"old ")
    append = (filesystem := locate(path)[0]).append

    def unanswered(*arguments):
        append(*arguments)
        raise ConnectionError

    with gfile.GFile(path, "a") as file:
        file.write("one ")
        with monkeypatch.context() as patch, pytest.raises(errors.UnavailableError):
            patch.setattr(filesystem, "append", unanswered)
            file.flush()
        file.write("two")
        file.flush()
        assert file.tell() == 11
    assert read_bytes(path) == b"old one two"


@pytest.mark.parametrize("cache", [0, 8])
def test_a_read_does_not_mix_two_versions(stored, settings, monkeypatch, cache):
    settings(READ_CACHE_BLOCK_SIZE_MB=1, READ_CACHE_MAX_SIZE_MB=cache, STAT_CACHE_MAX_AGE=600)
    monkeypatch.setattr(reading, "PIECE", MIB)
    fetch, counts = (filesystem := locate(stored)[0]).fetch, itertools.count()

    def interrupted(*arguments):
        if next(counts) == 1:
            behind_our_back(stored, DATA[::-1])
        return fetch(*arguments)

    monkeypatch.setattr(filesystem, "_concurrency", 1)
    monkeypatch.setattr(filesystem, "fetch", interrupted)
    is_new = read_bytes(stored) == DATA[::-1]
    assert is_new


def test_a_write_during_a_flush_is_kept(bucket, monkeypatch):
    file = gfile.GFile(path := f"{bucket.root}/log", "w")
    upload, other = locate(path)[0].upload, threading.Thread(target=file.write, args=["two"])

    def overtaken(*arguments):
        upload(*arguments)
        other.start()
        other.join(0.1)

    file.write("one ")
    with monkeypatch.context() as patch:
        patch.setattr(locate(path)[0], "upload", overtaken)
        file.flush()
    other.join()
    file.close()
    assert read_bytes(path) == b"one two"


def test_threads_that_write_first_at_once_share_a_file(bucket):
    with (
        gfile.GFile(path := f"{bucket.root}/log", "w") as file,
        concurrent.futures.ThreadPoolExecutor(4) as pool,
    ):
        list(pool.map(file.write, "abcd"))
    assert sorted(read_bytes(path)) == list(b"abcd")


def test_a_name_that_is_not_utf8(bucket):
    with pytest.raises(errors.InvalidArgumentError, match="not UTF-8"):
        write_bytes(bucket.root.encode() + b"/\xff", b"")


def test_listing_the_files_within_takes_a_request_a_directory(bucket):
    for name in ("a", "b", "c/d"):
        write_bytes(f"{bucket.root}/{name}", b"")
    bucket.proxy.reset()
    assert files_in(bucket.root) == ["c/d", "a", "b"]
    assert len(bucket.proxy.requests) == 2
