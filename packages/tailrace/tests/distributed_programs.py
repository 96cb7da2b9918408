"""Programs for `tailrace exec`: `distributed_programs.py STRATEGY NAME...`.

Each trains under the strategy, and expects what one device reaches on the same global batches.
"""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tailrace_tensors._runtime import spmd
from tailrace_tensors.config import _devices

RANDOM = np.random.default_rng(0)
X, Y = (RANDOM.normal(size=(29, width)).astype("float32") for width in (3, 2))
PROGRAMS_RUN = []


def close(got, want):
    for ours, theirs in zip(tf.nest.flatten(got), tf.nest.flatten(want), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=2e-5)


def divide_cpu(count):
    [cpu] = tf.config.list_physical_devices("CPU")
    parts = [tf.config.LogicalDeviceConfiguration()] * count
    tf.config.set_logical_device_configuration(cpu, parts)


def pretend(kind):
    """Have two CPUs pass for accelerators."""
    import jax

    divide_cpu(2)
    _devices._accelerators = lambda: {
        tf.config.PhysicalDevice(f"/physical_device:{kind}:{index}", kind): device
        for index, device in enumerate(jax.local_devices())
    }


def make_strategy(name):
    if name == "devices":
        divide_cpu(2)
        return tf.distribute.MirroredStrategy(["CPU:1", "CPU:0"])
    if name == "tpu":
        with pytest.raises(ValueError, match="no TPU"):
            tf.distribute.cluster_resolver.TPUClusterResolver()
        pretend("TPU")
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver(tpu="local")
        tf.config.experimental_connect_to_cluster(resolver)
        tf.tpu.experimental.initialize_tpu_system(resolver)
        return tf.distribute.TPUStrategy(resolver)
    if name == "workers-of-two":
        pretend("GPU")
        assert len(tf.config.list_physical_devices("GPU")) == 2  # Which starts JAX too soon.
    return tf.distribute.MultiWorkerMirroredStrategy()


def count_programs():
    execute = spmd.Spmd._execute
    spmd.Spmd._execute = lambda *args: (PROGRAMS_RUN.append(args[1]), execute(*args))[1]


def descended(steps):
    """The weights after so many batches of 8, of which every fourth is short."""
    w = np.ones((3, 2))
    for start in itertools.islice(itertools.cycle(range(0, len(X), 8)), steps):
        x, y = X[start : start + 8], Y[start : start + 8]
        w -= 0.1 * 2 * x.T @ (x @ w - y) / 8
    return w


def trainer(strategy):
    index = (strategy.cluster_resolver and strategy.cluster_resolver.task_id) or 0
    with strategy.scope():
        w = tf.Variable(tf.ones([3, 2]) + index)  # The first worker's value counts.
        steps = tf.Variable(0, aggregation=tf.VariableAggregation.ONLY_FIRST_REPLICA)

    def step(x, y):
        with tf.GradientTape() as tape:
            errors = tf.reduce_sum((x @ w - y) ** 2, 1)
            loss = tf.nn.compute_average_loss(errors, global_batch_size=8)
        gradient = tape.gradient(loss, w)
        w.assign_sub(0.1 * tf.distribute.get_replica_context().all_reduce("SUM", gradient))
        steps.assign_add(1)
        return loss

    batches = tf.data.Dataset.from_tensor_slices((X, Y)).batch(8).repeat()
    iterator = iter(strategy.experimental_distribute_dataset(batches))
    train = tf.function(lambda: strategy.reduce("SUM", strategy.run(step, next(iterator)), None))
    return train, tf.train.Checkpoint(w=w, steps=steps, iterator=iterator)


def loop(strategy):
    train, state = trainer(strategy)
    close(train(), np.sum((X[:8] @ descended(0) - Y[:8]) ** 2) / 8)
    for _ in range(7):
        train()
    close(state.w.values, [descended(8)] * len(state.w.values))
    assert state.steps.numpy() == 8
    assert (len(PROGRAMS_RUN), len(set(PROGRAMS_RUN))) == (6, 1), "one for each whole batch"


def keras_model():
    keras, layers = tf.keras, tf.keras.layers
    keras.utils.set_random_seed(0)
    x, words = keras.Input([3]), keras.Input([2], dtype="int32")
    hidden = layers.Concatenate()([x, layers.Flatten()(layers.Embedding(2, 2)(words))])
    hidden = layers.BatchNormalization(synchronized=True)(layers.Dense(8, "tanh")(hidden))
    model = keras.Model([x, words], layers.Dense(2)(hidden))
    model.compile(keras.optimizers.AdamW(0.05), "mse", metrics=["mae"])
    return model


def fit(strategy):
    def outcome(model):
        inputs = [X[:28], (Y[:28] > 0).astype("int32")]
        history = model.fit(inputs, Y[:28], 8, epochs=2, shuffle=False, verbose=0).history
        scores = model.evaluate(inputs, Y[:28], 8, verbose=0)
        predictions = model.predict([x[:25] for x in inputs], 8, verbose=0)
        return model.get_weights(), history, scores, predictions

    with strategy.scope():
        model = keras_model()
    PROGRAMS_RUN.clear()
    close(outcome(model), outcome(keras_model()))
    assert len(PROGRAMS_RUN) >= 8


def keras_files(strategy):
    with strategy.scope():
        layer = tf.keras.layers.Dense(2, use_bias=False, kernel_initializer="ones")
        model = tf.keras.Sequential([layer])
        model.compile(tf.keras.optimizers.SGD(0.2), "mse", steps_per_execution=2)
    batches = tf.data.Dataset.from_tensor_slices((X[:24], Y[:24])).batch(8)
    model.fit(strategy.experimental_distribute_dataset(batches), verbose=0)
    close(model.get_weights(), descended(3))
    model.save("model.keras")
    model.export("exported", verbose=False)
    close(tf.saved_model.load("exported").serve(X), X @ descended(3))
    with strategy.scope():
        again = tf.keras.models.load_model("model.keras")
    close(again.weights[0].value.values, [descended(3)] * 2)


def exchanges(strategy):
    count, rank = strategy.num_replicas_in_sync, strategy.cluster_resolver.task_id

    def each(value_of):
        return strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(value_of(context.replica_id_in_sync_group))
        )

    words = strategy.gather(each(lambda n: ["w" * 400 * n] * (n + 1)), 0)
    assert list(words.numpy()) == [b"w" * 400 * n for n in range(count) for _ in range(n + 1)]
    large = {t: each(lambda n, t=t: np.full(3000, n + 1, t)) for t in ("int64", "float16")}
    total = count * (count + 1) // 2
    close(tf.function(strategy.reduce)("SUM", large, None), [np.full(3000, total)] * 2)
    with strategy.scope():
        v = tf.Variable(0, synchronization=tf.VariableSynchronization.ON_READ, aggregation=1)
    assert v.assign(7).numpy() == 7
    with pytest.raises(tf.errors.InvalidArgumentError, match="out of step"):
        strategy.reduce("SUM", each(lambda n: [1] * (rank + 1)), None)


def sharding(strategy):
    policies, rank = tf.data.experimental.AutoShardPolicy, strategy.cluster_resolver.task_id
    names = [f"{rank}-{number}.txt" for number in range(3)]
    for number, name in enumerate(names):
        Path(name).write_text("".join(f"{10 * number + line}\n" for line in range(3)))

    def own(dataset, policy=policies.AUTO):
        options = tf.data.Options()
        options.experimental_distribute.auto_shard_policy = policy
        batches = dataset.map(tf.strings.to_number).batch(4).with_options(options)
        return [
            x.values[0].numpy().tolist() for x in strategy.experimental_distribute_dataset(batches)
        ]

    lines = tf.data.TextLineDataset(names)
    by_file = [[0, 1], [2, 20], [21, 22]], [[10, 11], [12], []]
    assert own(lines) == by_file[rank]
    assert own(lines, policies.DATA) == ([[0, 1], [11, 12], [22]], [[2, 10], [20, 21], []])[rank]
    assert own(lines, policies.OFF) == [[0, 1], [2, 10], [11, 12], [20, 21], [22]]
    shuffled = tf.data.Dataset.list_files(f"{rank}-*.txt").interleave(tf.data.TextLineDataset)
    assert sorted(itertools.chain(*own(shuffled))) == list(itertools.chain(*by_file[rank]))
    assert own(tf.data.TextLineDataset(names[0])) == ([[0, 1]], [[2]])[rank]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"1 file\(s\) for 2 workers"):
        own(tf.data.TextLineDataset(names[0]), policies.FILE)
    made = strategy.distribute_datasets_from_function(
        lambda context: tf.data.Dataset.range(5).shard(2, context.input_pipeline_id).batch(2)
    )
    assert [x.values[0].numpy().tolist() for x in made] == ([[0, 2], [4]], [[1, 3], []])[rank]
    (position := tf.train.Checkpoint(iterator=iter(made))).write(f"position-{rank}")
    strategy.reduce("SUM", 1, None)  # Both have written.
    position.read(f"position-{rank}").assert_consumed()
    with pytest.raises(tf.errors.FailedPreconditionError, match="a shard of its own"):
        position.read(f"position-{1 - rank}")


def unlike_steps(strategy):
    """Workers whose traces differ still get the sums."""
    rank = strategy.cluster_resolver.task_id
    with strategy.scope():
        v = tf.Variable(0.0)

    def adding(change):
        def step(x):
            v.assign_add(tf.distribute.get_replica_context().all_reduce("SUM", change(x)))

        v.assign(0)
        train = tf.function(lambda x: strategy.run(step, (x,)))
        rows = tf.data.Dataset.from_tensor_slices(tf.range(11.0)).batch(6)  # Then 3 and 2.
        list(map(train, strategy.experimental_distribute_dataset(rows)))
        return v.numpy()

    def prints(x):
        if rank == 0:
            tf.print(x)
        return tf.reduce_sum(x)

    if rank == 0:
        assert strategy.run(tf.function(lambda: v + 1)) == 1
    PROGRAMS_RUN.clear()
    assert (adding(tf.reduce_sum), len(PROGRAMS_RUN)) == (55, 1)
    assert adding(prints) == 55
    assert adding(lambda x: tf.reduce_sum(x) * rank) == 3 + 4 + 5 + 9 + 10


class Farewell:
    """Has the other worker leave while this one's interpreter is ending."""

    def __del__(self, rename=os.rename, sleep=time.sleep):
        rename("stay", "leave")
        sleep(0.5)


def impatient(_):
    """The first worker gives up on the second, and for good. So this comes last."""
    options = tf.distribute.experimental.CommunicationOptions(timeout_seconds=0.2)
    strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
    if strategy.cluster_resolver.task_id:
        while not Path("leave").exists():
            time.sleep(0.05)
        os._exit(0)
    Path("stay").touch()
    sys.farewell = Farewell()
    for _ in range(2):
        with pytest.raises(tf.errors.DeadlineExceededError, match=r"more than 0\.2 s"):
            strategy.reduce("SUM", 1, None)


def resumed(strategy):
    """Go on from the last checkpoint. With FAULT set, a worker stops two steps after one."""
    train, state = trainer(strategy)
    rank, (victim, _, fault) = strategy.cluster_resolver.task_id, os.environ["FAULT"].partition(" ")
    manager = tf.train.CheckpointManager(state, "checkpoints", 1)
    manager.restore_or_initialize()
    print("from step", state.steps.numpy(), flush=True)
    while (steps := state.steps.numpy()) < 7:
        if steps == 3 and rank == 0:
            manager.save()
        if steps == 5 and victim == str(rank):
            signal.raise_signal(getattr(signal, fault))
        start = time.monotonic()
        try:
            train()
        except tf.errors.UnavailableError as error:
            sys.exit(f"{type(error).__name__} after {time.monotonic() - start:.1f} s: {error}")
    close(state.w, descended(7))


if __name__ == "__main__":
    count_programs()
    chosen = make_strategy(sys.argv[1])
    for program in sys.argv[2:]:
        globals()[program](chosen)
