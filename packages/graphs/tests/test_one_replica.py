"""`tf.distribute`, as TensorFlow documents it for one replica."""

import pytest

import tailrace as tf

distribute = tf.distribute


def test_contexts():
    def where():
        return distribute.has_strategy(), distribute.in_cross_replica_context()

    strategy = distribute.OneDeviceStrategy("/cpu:0")
    assert where() == (False, False)
    with strategy.scope():
        assert (where(), distribute.get_replica_context()) == ((True, True), None)
        assert strategy.run(where) == (True, False)
        assert strategy.run(lambda: distribute.get_replica_context().merge_call(lambda _: where()))[
            1
        ]
    assert distribute.get_strategy() is not strategy


def test_a_step_and_its_results():
    strategy = distribute.get_strategy()
    [batch] = strategy.experimental_distribute_dataset(tf.data.Dataset.range(4).batch(4))
    squares = tf.function(lambda x: strategy.run(tf.square, (x,)))(batch)
    assert strategy.reduce("sum", squares, axis=0) == 14
    assert strategy.reduce(distribute.ReduceOp.MEAN, 2.5, axis=None) == 2.5
    with pytest.raises(ValueError, match="cannot share 5"):
        distribute.InputContext(num_replicas_in_sync=2).get_per_replica_batch_size(5)


def test_one_device_keeps_values_plain():
    strategy = distribute.MirroredStrategy(["/cpu:0"])
    with strategy.scope():
        assert type(tf.Variable(1)) is tf.Variable
    assert strategy.run(tf.square, (3,)) == 9


def test_a_step_is_converted_like_its_caller():
    def step(x):
        return x if x > 0 else -x

    strategy = distribute.OneDeviceStrategy("/cpu:0")
    assert tf.function(lambda x: strategy.run(fn=step, args=(x,)))(tf.constant(-2)) == 2
