"""`tf.queue`."""

from op_cases import Script


def first_in_first_out(tf):
    queue = tf.queue.FIFOQueue(9, tf.float32, shapes=[2])
    queue.enqueue([[1, 2]])
    queue.enqueue_many([[[3, 4], [5, 6], [7, 8]]])
    seen = [queue.size(), queue.is_closed(), queue.dequeue(), queue.dequeue_many(2)]
    queue.close()
    return seen, queue.dequeue_up_to(5), queue.is_closed(), repr((queue.shapes, queue.dtypes))


def named(tf):
    queue = tf.queue.FIFOQueue(3, [tf.int32, tf.string], names=["b", "a"])
    queue.enqueue({"a": "x", "b": [1, 2]})
    return queue.dequeue(), repr((queue.names, queue.shapes))


def padding(tf):
    queue = tf.queue.PaddingFIFOQueue(3, [tf.int32], [[None]])
    for row in ([1], [2, 3]):
        queue.enqueue([row])
    return queue.dequeue_many(2)


def by_priority(tf):
    queue = tf.queue.PriorityQueue(3, [tf.string], [()])
    queue.enqueue_many(([3, 1, 2], ["c", "a", "b"]))
    return queue.dequeue(), queue.dequeue_many(2)


def shuffling(tf):
    queue = tf.queue.RandomShuffleQueue(9, 2, tf.int32, (), seed=1)
    queue.enqueue_many([[1, 2, 3, 4]])
    queue.close()
    return tf.sort(queue.dequeue_many(4))


def closed(tf):
    queue = tf.queue.FIFOQueue(3, tf.int32)
    queue.close()
    return queue.dequeue()


CALLS = {
    **{f.__name__: f for f in (first_in_first_out, named, padding, by_priority, shuffling, closed)},
    "wrong-shape": lambda tf: tf.queue.FIFOQueue(3, tf.int32, ()).enqueue([[1, 2]]),
    "uneven-rows": lambda tf: tf.queue.FIFOQueue(3, [tf.int32] * 2).enqueue_many([[1], [1, 2]]),
    "wrong-names": lambda tf: tf.queue.FIFOQueue(3, tf.int32, names="a").enqueue({"b": 1}),
    "no-names": lambda tf: tf.queue.FIFOQueue(3, tf.int32).enqueue({"b": 1}),
    "unknown-size": lambda tf: tf.queue.FIFOQueue(3, tf.int32, [[None]]),
}
CASES = [Script(label, call) for label, call in CALLS.items()]
