"""Threads: how many run, how far they read ahead, and that they end."""

import gc
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest

import tailrace as tf
from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.functions import Function
from tailrace_data._engine.tuning import Policy, Sample

Dataset, AUTOTUNE = tf.data.Dataset, tf.data.AUTOTUNE
PATIENCE = 30  # Seconds, which only a failing test waits for.


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def no_threads():
    return not any(thread.name == "tailrace-data" for thread in threading.enumerate())


def calling(function):
    return lambda x: tf.numpy_function(lambda y: (function(y), y)[1], [x], tf.int64)


def tuned(dataset, **settings):
    options = tf.data.Options()
    for name, value in settings.items():
        setattr(options.autotune, name, value)
    return dataset.with_options(options)


class Crowd:
    """Counts the calls under way. None of the first `size` returns until they are all there."""

    def __init__(self, size):
        self.now = self.most = 0
        self._size, self._lock, self._full = size, threading.Lock(), threading.Event()

    def __call__(self, _):
        with self._lock:
            self.now += 1
            self.most = max(self.most, self.now)
            if self.now == self._size:
                self._full.set()
        assert self._full.wait(PATIENCE)
        with self._lock:
            self.now -= 1


@pytest.mark.parametrize(
    ("calls", "settings", "size"),
    [
        (3, {}, 3),
        (AUTOTUNE, {}, 16),
        (AUTOTUNE, {"initial_parallelism": 5}, 5),
        (AUTOTUNE, {"initial_parallelism": 1, "min_parallelism": 4, "ram_budget": 1}, 4),
        (AUTOTUNE, {"enabled": False, "cpu_budget": 3}, 3),
    ],
)
def test_calls_at_once(calls, settings, size):
    crowd = Crowd(size)
    dataset = tuned(Dataset.range(2 * size - 1).map(calling(crowd), calls), **settings)
    assert list(dataset.as_numpy_iterator()) == list(range(2 * size - 1))
    assert crowd.most == size


def test_interleave_reads_at_once():
    crowd = Crowd(3)
    dataset = Dataset.range(8).interleave(lambda _: Dataset.range(2).map(calling(crowd)), 4, 1, 3)
    assert list(dataset.as_numpy_iterator()) == ([0] * 4 + [1] * 4) * 2
    assert crowd.most == 3


@pytest.mark.parametrize("by_option", [False, True])
@pytest.mark.parametrize("kind", ["map", "interleave"])
def test_order_can_be_given_up(kind, by_option):
    released = threading.Event()
    slow = calling(lambda x: x or released.wait(PATIENCE))
    settings = {"num_parallel_calls": 2, "deterministic": None if by_option else False}
    dataset = (
        Dataset.range(6).map(slow, **settings)
        if kind == "map"
        else Dataset.range(6).interleave(lambda x: Dataset.from_tensors(x).map(slow), 2, **settings)
    )
    options = tf.data.Options()
    options.deterministic = not by_option
    iterator = dataset.with_options(options).as_numpy_iterator()
    assert [next(iterator) for _ in range(5)] == [1, 2, 3, 4, 5]
    released.set()
    assert list(iterator) == [0]


@pytest.mark.parametrize(
    ("step", "most"),
    [
        (lambda d: d.map(lambda x: x + 1).batch(4), 4),
        (lambda d: d.prefetch(3), 1 + 3),
        (lambda d: d.prefetch(40), 1 + 40),
        (lambda d: d.map(abs, 2), 1 + 4),
        (lambda d: d.shuffle(5), 5),
        (lambda d: tuned(d.prefetch(AUTOTUNE), ram_budget=1), 1 + 2),
    ],
)
def test_reads_no_further_than_its_buffers(step, most):
    seen = []
    iterator = iter(step(Dataset.range(1000).map(calling(seen.append))))
    next(iterator)
    assert eventually(no_threads)
    assert 0 < len(seen) <= most


@pytest.mark.parametrize(
    "step",
    [
        lambda d: d.map(abs).map(abs, AUTOTUNE),
        lambda d: d.map(abs).prefetch(8),
        lambda d: Dataset.range(1).flat_map(lambda _: d).map(abs, 2),
        lambda d: Dataset.from_tensor_slices([d]).flat_map(lambda x: x).map(abs, 2),
    ],
)
def test_element_does_not_wait_for_those_after_it(step):
    given = queue.Queue()
    source = Dataset.from_generator(lambda: iter(given.get, None), tf.int32, [])
    iterator, seen = step(source).as_numpy_iterator(), []
    for number in range(301):
        given.put(number)
    reader = threading.Thread(target=lambda: [seen.append(x) for x in iterator])
    reader.start()
    try:
        assert eventually(lambda: seen == list(range(301)))
    finally:
        given.put(None)
        reader.join()


def test_long_cycle_has_few_threads():
    assert eventually(no_threads)
    counts = []
    counted = Dataset.range(5).map(calling(lambda _: counts.append(threading.active_count())))
    iterator = Dataset.range(200).interleave(lambda _: counted, 200, 1, 4).as_numpy_iterator()
    first = [next(iterator) for _ in range(300)]
    iterator.save()
    assert [*first, *iterator] == [n // 200 for n in range(1000)]
    assert max(counts) < 100


@pytest.mark.parametrize("looks_up", [False, True])
def test_interleaved_elements_are_mapped_together(looks_up, monkeypatch):
    numbers = np.arange(500)
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(numbers, numbers), -1)
    sizes, on_chunk = [], Function.on_chunk
    monkeypatch.setattr(Function, "on_chunk", lambda f, c: sizes.append(c.count) or on_chunk(f, c))
    dataset = Dataset.range(2).interleave(lambda _: Dataset.range(500), 2)
    dataset = dataset.map(table.lookup if looks_up else abs, 1)
    assert list(dataset.as_numpy_iterator()) == [n // 2 for n in range(1000)]
    assert max(sizes) > 1


@pytest.mark.parametrize(
    "step",
    [
        lambda d, big: d.map(lambda n: tf.reduce_sum(big(n))).batch(200),
        lambda d, big: d.map(big).map(tf.reduce_sum).batch(200),
        lambda d, big: d.filter(lambda n: tf.reduce_sum(big(n)) >= 0).batch(200),
        lambda d, big: d.map(big).batch(4).map(lambda x: x[:, :2]).cache(),
    ],
)
def test_small_results_do_not_keep_large_values(step):
    megabyte = tf.ones([2**18])
    dataset = step(Dataset.range(200), lambda n: megabyte * tf.cast(n, tf.float32))
    tracemalloc.start()
    try:
        assert sum(map(len, dataset.as_numpy_iterator())) == 200
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_shuffle_keeps_only_the_part_that_was_cut_out():
    whole = np.ones((2, 1000))
    rows = Chunk([[whole[0, :2], whole[1, :2]], whole], 2).own_rows()
    assert not any(np.shares_memory(x, whole) for row in rows for x in row)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        with tf.io.TFRecordWriter(path := tmp_path / str(count)) as file:
            for _ in range(count):
                file.write(bytes(4000))
        dataset = (
            tf.data.TFRecordDataset(path)
            .shuffle(50)
            .map(lambda x: tf.io.decode_raw(x, tf.uint8), 2)
        )
        tracemalloc.start()
        try:
            assert sum(map(len, dataset.batch(8).prefetch(2).as_numpy_iterator())) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(15000) < peak(1500) + 6e6  # The files differ by 54 MB.


def test_dropped_iterator_ends_its_threads_and_generator():
    closed, begun = [], threading.Event()

    def endless():
        try:
            begun.set()
            while True:
                yield 1
        finally:
            closed.append(True)

    ones = Dataset.from_generator(endless, output_signature=tf.TensorSpec([], tf.int64))
    spinning = ones.filter(lambda x: x > 1).map(abs, 2)
    iterator = iter(Dataset.range(1).concatenate(spinning).prefetch(2))
    assert next(iterator) == 0
    assert begun.wait(PATIENCE)
    del iterator
    assert eventually(no_threads)
    gc.collect()
    assert closed == [True]


def test_many_readers_share_one_iterator():
    iterator, found = Dataset.range(2000).map(abs, 2).as_numpy_iterator(), []
    readers = [threading.Thread(target=found.extend, args=[iterator]) for _ in range(4)]
    for reader in readers:
        reader.start()
    for reader in readers:
        reader.join()
    assert sorted(found) == list(range(2000))


INTERRUPTED = """
import signal, threading, time, tailrace as tf
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background ignores it.
iterator = iter(tf.data.Dataset.range(9).repeat().filter(lambda x: x < 0).prefetch(1))
try:
    print("reading", flush=True)
    while True:
        next(iterator)
except KeyboardInterrupt:
    while threading.active_count() > 1:
        time.sleep(0.01)
    print("ended")
"""


def test_ctrl_c_ends_the_threads():
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"reading\n"
        time.sleep(0.3)
        os.kill(process.pid, signal.SIGINT)
        try:
            assert process.communicate(timeout=PATIENCE)[0] == b"ended\n"
        finally:
            process.kill()
    assert process.returncode == 0


def settled(start, waits, computes, reader, budget=4):
    """The calls that the policy ends at, on a model: each call waits and computes, in seconds."""
    policy, value, values = Policy(budget), start, []
    for _ in range(60):
        rate = min(value / (waits + computes), budget / computes, 1 / reader)
        busy = rate * (waits + computes) if rate == 1 / reader else value
        used = rate * computes
        value = policy.calls(value, Sample(1 - rate * reader, busy, used, used, rate))
        values.append(value)
    return np.array(values[-20:])


@pytest.mark.parametrize("start", [1, 16, 200])
@pytest.mark.parametrize(
    ("waits", "computes", "reader", "enough"),
    [(0.04, 1e-5, 1e-3, 40), (0, 0.01, 1e-4, 4), (0.009, 0.001, 1e-5, 40), (0.01, 1e-4, 0.1, 1)],
)
def test_policy_settles_near_what_is_enough(start, waits, computes, reader, enough):
    values = settled(start, waits, computes, reader)
    assert np.minimum(values / enough, 1).mean() >= 0.85
    assert values.max() <= 2 * enough + 1
