"""The caches alone, on a clock of the test's."""

import concurrent.futures
import threading
import time

import pytest

from tailrace_filesystems._remote.caches import BlockCache, ExpiringCache


class Source:
    def __init__(self, capacity=30, staleness=0):
        self.now, self.fetched = 0, []
        self.cache = BlockCache(10, capacity, staleness, lambda: self.now)

    def get(self, key, signature=0, size=10):
        def fetch():
            self.fetched.append(key)
            return bytes(size)

        return self.cache.get(key[0], signature, int(key[1]), size, fetch)

    def fetches(self, keys, **options):
        self.fetched.clear()
        for key in keys.split():
            self.get(key, **options)
        return " ".join(self.fetched)


def test_the_least_recently_used_goes_first():
    source = Source()
    assert source.fetches("a0 a1 b0 a0 b1 a0 b0 a1") == "a0 a1 b0 b1 a1"
    assert source.cache.size == 30


def test_capacity_counts_bytes():
    assert Source().fetches("a0 b0 c0 d0 e0 f0 a0", size=5) == "a0 b0 c0 d0 e0 f0"


def test_a_new_signature_drops_that_file():
    source = Source()
    source.fetches("a0 a1 b0")
    assert source.fetches("a0 a1 a0", signature=1) == "a0 a1"
    assert source.fetches("b0") == ""


def test_one_stale_block_drops_its_file():
    source = Source(staleness=100)
    source.fetches("a0")
    source.now = 100
    assert source.fetches("a0 a1 b0") == "a1 b0"
    source.now = 101
    assert source.fetches("a0 a1 b0") == "a0 a1"
    source.cache.close()


def test_a_thread_prunes_until_the_cache_is_closed():
    before = set(threading.enumerate())
    source = Source(staleness=0.01)
    (pruner,) = set(threading.enumerate()) - before
    source.fetches("a0 b0")
    source.now = 1
    for _ in range(6000):
        if source.cache.size:
            time.sleep(0.01)
    assert source.cache.size == 0
    source.cache.close()
    assert not pruner.is_alive()


def test_readers_share_one_fetch_and_the_next_repeats_a_failed_one():
    cache, calls, gathered = BlockCache(10, 30, 0), [], threading.Barrier(8)

    def fetch():
        calls.append(None)
        time.sleep(0.02)
        if len(calls) == 1:
            raise ConnectionError
        return b"block"

    def read():
        gathered.wait()
        return cache.get("a", 0, 0, 5, fetch)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(read) for _ in range(8)]
    assert [f.result() for f in futures if not f.exception()] == [b"block"] * 7
    assert len(calls) == 2


@pytest.mark.parametrize(("age", "kept"), [(4.9, [None, 2, 3]), (5, [None] * 3)])
def test_versions_expire_and_are_bounded(age, kept):
    now = [0]
    cache = ExpiringCache(5, 2, lambda: now[0])
    for name, value in zip("abc", (1, 2, 3)):
        cache.put(name, value, cache.epoch)
    now[0] = age
    assert list(map(cache.get, "abc")) == kept


def test_an_answer_from_before_a_change_is_not_kept():
    cache = ExpiringCache(5, 2)
    asked = cache.epoch
    cache.forget("a")
    cache.put("a", "old", asked)
    assert cache.get("a") is None
