"""Ragged tensors against Python's own lists, and where tailrace is stricter than TensorFlow."""

import itertools

import pytest

import tailrace_tensors as tf
from tailrace_base import errors
from tailrace_tensors import ragged

ROWS = [[[1, 2], []], [], [[3], [4, 5, 6], [7]], [[]]]


def test_slices_are_pythons():
    x, bounds = ragged.constant(ROWS), [None, -5, -1, 0, 2, 5]
    for key in itertools.starmap(slice, itertools.product(bounds, bounds, [None, 2, -1])):
        assert x[key].to_list() == ROWS[key]
        assert x[:, key].to_list() == [row[key] for row in ROWS]


def test_a_list_that_contains_itself_is_refused():
    loop = [[]]
    loop += [loop, loop]
    with pytest.raises(ValueError, match="finite depth"):
        ragged.constant(loop)


def test_an_index_cannot_reach_into_the_next_row():
    x = ragged.constant([[1], [2, 3]])
    with pytest.raises(errors.InvalidArgumentError, match="outside its ragged row"):
        tf.gather(x, [1, 0], batch_dims=1)
    with pytest.raises(errors.InvalidArgumentError, match="outside its ragged row"):
        tf.gather_nd(x, [[0, 1]])
