"""What the dispatcher remembers between calls, and what it must not."""

import numpy as np
import pytest

import tailrace as tf
from tailrace_tensors import _dispatch


@pytest.fixture
def seeded():
    tf.random.set_seed(1)
    yield
    tf.random.set_seed(None)


def remembered():
    return len(_dispatch._STATES), len(_dispatch._ROUTES), _dispatch._bind.cache_info().currsize


def draw():
    tf.random.shuffle([1, 2, 3])
    tf.random.uniform_candidate_sampler([[1]], 1, 2, True, 9)
    return tuple(tf.random.normal([2]).numpy())


def test_seeds_drawn_for_one_call_leave_nothing_behind(seeded):
    draw()
    before = remembered()
    assert len({draw() for _ in range(50)}) == 50
    assert remembered() == before


def test_an_op_with_its_own_seed_keeps_its_sequence_until_set_seed(seeded):
    alone = [float(tf.random.uniform([], seed=3)) for _ in range(3)]
    tf.random.set_seed(1)
    among_others = [(draw(), float(tf.random.uniform([], seed=3)))[1] for _ in range(3)]
    assert among_others == alone
    assert len(set(alone)) == 3


def test_a_route_reads_each_variable_afresh(monkeypatch):
    v, w, whole = tf.Variable([1.0]), tf.Variable([5.0]), tf.Variable([7])
    _ = v * 2, whole * 2, v.assign([3.0]), v[0] * 2
    monkeypatch.setattr(_dispatch, "_convert_inputs", None)  # Only routes are left.
    for variable, doubled in ((v, np.float32([6])), (w, np.float32([10])), (whole, np.int32([14]))):
        np.testing.assert_array_equal((variable * 2).numpy(), doubled, strict=True)


def test_a_route_for_variables_promotes_nothing():
    v = tf.Variable(1.0)
    assert float(v + v) == 2
    with pytest.raises(tf.errors.InvalidArgumentError, match="Nothing is promoted"):
        v + tf.Variable(1)


def test_short_lists_of_ints_and_of_tensors_have_routes(monkeypatch):
    x, y, ops = tf.constant([1, 2]), tf.constant([3, 4]), tf.raw_ops
    ops.Reshape(tensor=ops.ConcatV2(values=[x, x], axis=0), shape=[2, 2])
    monkeypatch.setattr(_dispatch, "_convert_inputs", None)
    joined = ops.Reshape(tensor=ops.ConcatV2(values=(y, x), axis=-1), shape=(1, 4))
    assert joined.numpy().tolist() == [[3, 4, 1, 2]]


def test_a_route_for_lists_serves_only_lists_like_them():
    def dtype_of(items):
        return tf.raw_ops.Identity(input=items).dtype.name

    lists = [1, 2], [1, 2**40], [1, 2.5], [True, False], [tf.ones([], "float64")] * 2
    assert list(map(dtype_of, lists)) == ["int32", "int64", "float32", "bool", "float64"]
    assert [int(tf.raw_ops.AddN(inputs=[tf.constant(2)] * n)) for n in (2, 3, 40)] == [4, 6, 80]
