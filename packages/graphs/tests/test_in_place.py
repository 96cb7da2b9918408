"""A compiled step overwrites a variable's memory only when nothing else can see it."""

import threading

import numpy as np
import pytest

import tailrace as tf
from tailrace_tensors.extend import cell_of


@pytest.fixture
def counter(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    table = tf.Variable(np.zeros((64, 64), "f4"))

    @tf.function(autograph=False)
    def step(row):
        table.assign_add(tf.gather(table, row)[None] * tf.zeros([64, 1]) + 1)

    return table, step


def address(variable):
    return cell_of(variable).value.unsafe_buffer_pointer()


def test_updates_in_place(counter):
    table, step = counter
    step(tf.constant(0))
    before = address(table)
    step(tf.constant(0))
    assert address(table) == before
    assert (table.numpy() == 2).all()


def test_what_was_read_never_changes(counter):
    table, step = counter
    reads = []
    for _ in range(4):
        reads.append(table.read_value())
        step(tf.constant(0))
    assert [np.unique(read).item() for read in reads] == [0, 1, 2, 3]


def test_an_assigned_tensor_never_changes(counter):
    table, step = counter
    start = tf.ones([64, 64])
    table.assign(start)
    step(tf.constant(0))
    step(tf.constant(0))
    assert (start.numpy() == 1).all() and (table.numpy() == 3).all()


def test_a_failed_check_leaves_the_variable(counter):
    table, step = counter
    step(tf.constant(0))
    with pytest.raises(tf.errors.InvalidArgumentError, match="64"):
        step(tf.constant(64))
    assert (table.numpy() == 1).all()


def test_other_threads_read_whole_values(counter):
    table, step = counter
    step(tf.constant(0))
    worker = threading.Thread(target=lambda: [step(tf.constant(0)) for _ in range(300)])
    worker.start()
    while worker.is_alive():
        assert len(np.unique(table.read_value())) == 1
    assert (table.numpy() == 301).all()


def test_a_function_follows_a_variable_that_keeps_changing(counter):
    table, step = counter
    total = tf.function(lambda x: tf.reduce_sum(table * 2) + x, autograph=False)
    for count in range(1, 20):
        step(tf.constant(0))
        assert total(tf.constant(1.0)) == count * 2 * 64 * 64 + 1


def sparse_steps(table, rows):
    table.scatter_add(tf.IndexedSlices(tf.ones([3, 2]), rows))
    table.scatter_update(tf.IndexedSlices(tf.constant([[10.0, 20.0]]), rows[:1]))


@pytest.mark.parametrize("in_a_branch", [False, True])
def test_a_failed_check_does_not_repeat_the_sparse_updates_before_it(monkeypatch, in_a_branch):
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    table = tf.Variable(tf.zeros([4, 2]))

    @tf.function(autograph=False)
    def step(rows, read):
        sparse_steps(table, rows)
        if in_a_branch:
            tf.cond(read >= 0, lambda: sparse_steps(table, rows), lambda: None)
        return tf.gather(table, read)

    step(tf.constant([0, 1, 1]), tf.constant(0))
    with pytest.raises(tf.errors.InvalidArgumentError):
        step(tf.constant([0, 2, 2]), tf.constant(4))
    twice = 4 if in_a_branch else 2
    assert table.numpy().tolist() == [[10, 20], [twice] * 2, [twice] * 2, [0, 0]]
