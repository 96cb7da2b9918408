from concurrent.futures import ThreadPoolExecutor

import pytest

import tailrace as tf

ops = tf.raw_ops


def test_a_batch_larger_than_the_capacity_passes_between_threads():
    queue = ops.FIFOQueueV2(component_types=[tf.int32], shapes=[[]], capacity=2)
    with ThreadPoolExecutor() as pool:
        pool.submit(ops.QueueEnqueueManyV2, handle=queue, components=[list(range(50))])
        [batch] = ops.QueueDequeueManyV2(handle=queue, n=50, component_types=[tf.int32])
    assert batch.numpy().tolist() == list(range(50))


def test_closing_wakes_a_waiting_reader():
    queue = ops.FIFOQueueV2(component_types=[tf.int32])
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ops.QueueDequeueV2, handle=queue, component_types=[tf.int32])
        ops.QueueCloseV2(handle=queue)
        with pytest.raises(tf.errors.OutOfRangeError):
            waiting.result()


def test_shuffling_keeps_every_item():
    queue = ops.RandomShuffleQueueV2(component_types=[tf.int32], shapes=[[]], seed=1)
    ops.QueueEnqueueManyV2(handle=queue, components=[list(range(50))])
    [batch] = ops.QueueDequeueManyV2(handle=queue, n=50, component_types=[tf.int32])
    assert sorted(batch.numpy()) == list(range(50)) != batch.numpy().tolist()
