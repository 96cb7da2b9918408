"""Scenarios of tf.distribute on logical CPUs. Each yields steps, whose outcomes are recorded."""

# ruff: noqa: B023 - A step runs before the scenario goes on.

import copy
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

ANSWERS = Path(__file__).parent / "data/replicas.json"
SCENARIOS = {}
_RANDOM = np.random.default_rng(0)
X, Y = (_RANDOM.normal(size=(11, width)).astype("float32") for width in (3, 2))


def divide_cpu(tf):
    [cpu] = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 3)


def mirrored(tf, devices=None):
    """TensorFlow's other way to combine values stops for good at the first error."""
    return tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice())


def steps_of(tf, name):
    """Each step gives what every replica has."""
    strategy = mirrored(tf, ["CPU:0", "CPU:1"])

    def parts(x):
        is_distributed = isinstance(x, tf.distribute.DistributedValues)
        return [parts(part) for part in x.values] if is_distributed else tf.identity(x)

    for step in SCENARIOS[name](tf, strategy):
        yield lambda step=step: tf.nest.map_structure(parts, step())


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def each(tf, strategy, *values):
    return strategy.experimental_distribute_values_from_function(
        lambda context: tf.identity(values[context.replica_id_in_sync_group])
    )


def ways(tf, strategy, fn, *args):
    """A step eagerly, as a tf.function, and within one."""
    yield lambda: strategy.run(fn, args)
    yield lambda: strategy.run(tf.function(fn), args)
    yield lambda: tf.function(lambda *args: strategy.run(fn, args))(*args)


def replica(tf):
    return tf.distribute.get_replica_context()


@scenario
def contexts(tf, strategy):
    def where():
        return tf.constant([tf.distribute.has_strategy(), tf.distribute.in_cross_replica_context()])

    def in_scope(fn):
        with strategy.scope():
            return fn()

    traced = tf.function(where)
    yield from (where, traced, lambda: in_scope(where), lambda: in_scope(traced))
    yield from ways(tf, strategy, lambda: tf.identity(traced()))
    yield from ways(tf, strategy, lambda: replica(tf).replica_id_in_sync_group + 10)
    yield lambda: mirrored(tf).num_replicas_in_sync
    yield lambda: list(strategy.extended.worker_devices)
    yield lambda: strategy.run(lambda: strategy.run(where))
    yield lambda: strategy.run(lambda x: strategy.reduce("SUM", x, None), (1.0,))
    yield lambda: strategy.run(tf.square, tf.constant(3))
    yield lambda: in_scope(lambda: mirrored(tf).run(where))


@scenario
def reductions(tf, strategy):
    even = each(tf, strategy, [[1.0, 2], [3, 4]], [[5.0, 6], [7, 9]])
    uneven, ints = each(tf, strategy, [[1.0, 2], [3, 4]], [[5.0, 6]]), each(tf, strategy, [1], [4])
    calls = [(even, None), (even, 0), (even, 1), (even, -1), (uneven, 0), (ints, 0), (even, 2)]
    for wrap in (lambda f: f), tf.function:
        for how in "SUM", "mean":
            for value, axis in calls:
                yield lambda: wrap(lambda x: strategy.reduce(how, x, axis))(value)
        for value, axis in (even, 0), (even, 1), (uneven, 0), (each(tf, strategy, ["a"], ["b"]), 0):
            yield lambda: wrap(lambda x: strategy.gather(x, axis))(value)
    yield lambda: strategy.reduce("MEAN", ints, None)
    yield lambda: strategy.reduce("MEAN", tf.constant(3.0), None)
    yield lambda: strategy.reduce("MAX", even, None)
    yield lambda: strategy.experimental_local_results({"a": ints, "b": tf.constant(3)})


@scenario
def collectives(tf, strategy):
    x, uneven = each(tf, strategy, [1.0, 2], [3.0, 5]), each(tf, strategy, [1.0, 2], [3.0])

    def several(x):
        values = {"x": x, "counts": [tf.cast(x, tf.int64), tf.cast(x, tf.float64)]}
        return replica(tf).all_reduce("SUM", values), replica(tf).all_reduce("MEAN", x)

    def gradient(combine):
        def step(x):
            with tf.GradientTape() as tape:
                tape.watch(x)
                number = tf.cast(replica(tf).replica_id_in_sync_group + 1, tf.float32)
                y = tf.reduce_sum(tf.cumsum(combine(x * x)) * number)
            return tape.gradient(y, x)

        return step

    def slices(x):
        rows = tf.IndexedSlices(x, tf.cast(x, tf.int32) // 2, tf.constant([3]))
        return tf.convert_to_tensor(replica(tf).all_reduce("SUM", rows))

    yield from ways(tf, strategy, several, x)
    yield from ways(tf, strategy, gradient(lambda x: replica(tf).all_reduce("SUM", x)), x)
    yield from ways(tf, strategy, gradient(lambda x: replica(tf).all_gather(x, 0)), x)
    for value in x, uneven:
        yield from ways(tf, strategy, lambda x: replica(tf).all_gather(x * 2, 0), value)
        yield from ways(tf, strategy, slices, value)


@scenario
def merges(tf, strategy):
    x, calls = each(tf, strategy, 1.0, 2.0), tf.Variable(0)

    def merge(strategy, x, factor):
        calls.assign_add(1)
        return strategy.reduce("SUM", x, None) * factor, x

    def step(x):
        total, own = replica(tf).merge_call(merge, (x * 2,), {"factor": 10.0})
        return total + own + replica(tf).all_reduce("SUM", x)

    def only_first():
        if replica(tf).replica_id_in_sync_group == 0:
            replica(tf).merge_call(lambda _: None)

    def fails(x):
        if x == 2:
            raise KeyError("second")
        return replica(tf).all_reduce("SUM", x)

    yield from ways(tf, strategy, step, x)
    yield lambda: calls
    yield lambda: strategy.run(only_first)
    yield lambda: strategy.run(fails, (x,))
    numbers = strategy.experimental_distribute_values_from_function(
        lambda context: context.replica_id_in_sync_group + 1
    )
    yield tf.function(lambda: strategy.run(lambda n: tf.ones(n), (numbers,)))

    def forward(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            return tape, x * x, x

    yield tf.function(lambda: strategy.run(tf.GradientTape.gradient, strategy.run(forward, (x,))))


@scenario
def mirrored_variables(tf, strategy):
    x = each(tf, strategy, [1.0, 2], [3.0, 6])
    for aggregation in "NONE", "SUM", "MEAN", "ONLY_FIRST_REPLICA":
        with strategy.scope():
            v = tf.Variable([1.0, 1], aggregation=tf.VariableAggregation[aggregation])

        def write(x):
            v.assign(v * 2 + x)
            v.assign_sub(x / 2)
            return v + 0

        yield from ways(tf, strategy, write, x)
        yield lambda: (v, v + 0)
        yield lambda: (v.assign_add([1.0, 2]), v)[1]
        yield lambda: (tf.function(lambda v: v.assign(v * 2))(v), v)[1]
        yield lambda: (
            strategy.run(lambda x: v.scatter_add(tf.IndexedSlices(x, tf.zeros(2, "int32"))), (x,)),
            v,
        )[1]
        yield lambda: copy.deepcopy(v)
    with strategy.scope():
        count = tf.Variable(0)
        yield lambda: tf.Variable(0, aggregation=tf.VariableAggregation.MEAN)
    yield lambda: (strategy.extended.update(count, lambda v, n: v.assign_add(n), (3,)), count)[1]
    yield lambda: [strategy.extended.variable_created_in_scope(v) for v in (v, tf.Variable(0))]


@scenario
def variables_summed_on_reading(tf, strategy):
    x = each(tf, strategy, 1.0, 4.0)
    for aggregation in "SUM", "MEAN", "ONLY_FIRST_REPLICA":
        with strategy.scope():
            v = tf.Variable(
                2.0,
                synchronization=tf.VariableSynchronization.ON_READ,
                aggregation=tf.VariableAggregation[aggregation],
            )
        read = tf.function(lambda: v + 0)
        yield from ways(tf, strategy, lambda x: v.assign_add(x) + 0, x)
        yield lambda: (v, v.read_value(), v.numpy(), v * 2, read(), v.trainable)
        yield from ways(tf, strategy, lambda: read() + 0)
        yield lambda: (v.assign(6.0), v)[1]
        yield lambda: (v.assign_add(1.0), v)[1]


@scenario
def variables_made_by_a_step(tf, strategy):
    x = each(tf, strategy, 1.0, 4.0)
    for way in range(3):
        made = []

        def step(x):
            if not made:
                made.append(tf.Variable(5.0, aggregation=tf.VariableAggregation.SUM))
            return made[0].assign_add(x) + 0

        yield list(ways(tf, strategy, step, x))[way]
        yield lambda: made
    yield lambda: strategy.run(lambda: tf.Variable(3.0, name="both"))


@scenario
def host_ops_and_control_flow(tf, strategy):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1.0, 2]), 7)

    def looks_up(words):
        total = replica(tf).all_reduce("SUM", tf.reduce_sum(tf.exp(table.lookup(words))))
        return tf.strings.join([words, tf.strings.as_string(total, precision=1)])

    def distinct(x):
        return replica(tf).all_reduce("SUM", tf.reduce_sum(tf.unique(x * 2).y * 3))

    def branches(x):
        while x < 20:
            x *= 2
        return x if x > 25 else -x

    def checks(x):
        return replica(tf).all_reduce("SUM", tf.debugging.check_numerics(1 / x, "x"))

    yield from ways(tf, strategy, looks_up, each(tf, strategy, ["a", "c"], ["b", "a"]))
    for second in [1, 2, 2], [1, 2, 3]:
        yield from ways(tf, strategy, distinct, each(tf, strategy, [4, 4, 5], second))
    yield from ways(tf, strategy, branches, each(tf, strategy, 3.0, 7.0))
    for second in 2.0, 0.0:
        yield from ways(tf, strategy, checks, each(tf, strategy, 1.0, second))
    rows = each(tf, strategy, tf.ragged.constant([[1], [2, 3]]), tf.ragged.constant([[4, 5, 6]]))
    yield from ways(tf, strategy, lambda x: (x * 2, tf.reduce_sum(x, 1)), rows)
    yield from ways(tf, strategy, tf.ones, each(tf, strategy, [1], [2]))


@scenario
def losses_and_generators(tf, strategy):
    x = each(tf, strategy, [1.0, 2], [3.0, 6])
    yield from ways(tf, strategy, tf.nn.compute_average_loss, x)
    yield from ways(tf, strategy, tf.nn.scale_regularization_loss, x)
    with strategy.scope():
        generator = tf.random.Generator.from_seed(1)
    yield from ways(tf, strategy, lambda: generator.normal([2]))
    yield lambda: (generator.normal([2]), generator.state)


@scenario
def datasets(tf, strategy):
    numbers, three = tf.data.Dataset.range, mirrored(tf)
    words = tf.data.Dataset.from_tensor_slices({"word": list("abcde"), "x": X[:5]})
    rows = numbers(5).map(tf.range)
    sparse = numbers(11).map(lambda n: tf.sparse.from_dense([n, 0, n + 1])).batch(6)
    plain = numbers(6).batch(4), numbers(9).batch(4), numbers(9).batch(4, True), numbers(0).batch(2)
    for dataset in *plain, words.batch(4), rows.ragged_batch(4), sparse:
        for divider in strategy, three:
            yield lambda: list(divider.experimental_distribute_dataset(dataset))
    for dataset in *plain, numbers(2).repeat().batch(2):
        divided = strategy.experimental_distribute_dataset(dataset)
        yield lambda: (divided.cardinality, str(divided.element_spec))
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lines").write_text("".join(f"{n}\n" for n in range(6)))
        lines = tf.data.TextLineDataset(f"{folder}/lines").batch(4).prefetch(1)
        for dataset in lines, *(x.with_options(options) for x in (plain[2], sparse)):
            for divider in strategy, three:
                yield lambda: list(divider.experimental_distribute_dataset(dataset))
    for drops in False, True:

        def make(context):
            return numbers(context.num_replicas_in_sync * 3).batch(2, drops)

        yield lambda: list(strategy.distribute_datasets_from_function(make))


@scenario
def iterators(tf, strategy):
    dataset = strategy.experimental_distribute_dataset(tf.data.Dataset.range(9).batch(4))

    def total(x):
        return strategy.reduce("SUM", strategy.run(tf.square, (x,)), 0)

    @tf.function
    def epoch(items):
        result = tf.constant(0, tf.int64)
        for x in items:
            result += total(x)
        return result

    @tf.function
    def optional(iterator):
        element = iterator.get_next_as_optional()
        return total(element.get_value()) if element.has_value() else tf.constant(-1, tf.int64)

    yield lambda: (epoch(dataset), epoch(iter(dataset)))
    yield lambda: dataset.reduce(np.int64(0), lambda state, x: state + total(x))
    for step in optional, tf.function(lambda it: total(next(it))), lambda it: it.get_next():
        iterator = iter(dataset)
        yield from [lambda: step(iterator)] * 4


def _model(tf, strategy):
    with strategy.scope():
        model = tf.Module()
        model.w = tf.Variable(np.ones((3, 2), "float32"))
        model.seen = tf.Variable(
            0.0,
            synchronization=tf.VariableSynchronization.ON_READ,
            aggregation=tf.VariableAggregation.SUM,
        )
    return model


def train(tf, strategy, model, wrap, predict=None):
    """An epoch of gradient descent, whose last batch is short."""

    def step(x, y):
        with tf.GradientTape() as tape:
            errors = tf.square((predict(x) if predict else tf.tanh(x @ model.w)) - y)
            loss = tf.nn.compute_average_loss(tf.reduce_sum(errors, 1), global_batch_size=4)
        gradient = replica(tf).all_reduce("SUM", tape.gradient(loss, model.w))
        model.w.assign_sub(gradient / 2)
        model.seen.assign_add(tf.cast(tf.shape(x)[0], tf.float32))
        return loss

    run = wrap(lambda batch: strategy.reduce("SUM", strategy.run(step, batch), None))
    batches = tf.data.Dataset.from_tensor_slices((X, Y)).batch(4)
    losses = [run(batch) for batch in strategy.experimental_distribute_dataset(batches)]
    return losses, model.w, model.seen + 0


@scenario
def training(tf, strategy):
    for wrap in (lambda f: f), tf.function:
        for runner in strategy, mirrored(tf):
            yield lambda: train(tf, runner, _model(tf, runner), wrap)


@scenario
def checkpoints(tf, strategy):
    others = tf.distribute.get_strategy(), tf.distribute.OneDeviceStrategy("CPU:0")
    strategies = strategy, mirrored(tf), *others
    for writer in strategies[::2]:
        train(tf, writer, model := _model(tf, writer), tf.function)
        with tempfile.TemporaryDirectory() as folder:
            path = tf.train.Checkpoint(model=model).save(f"{folder}/model")
            for reader in strategies:
                restored = _model(tf, reader)
                tf.train.Checkpoint(model=restored).restore(path).assert_consumed()
                yield lambda: (restored.w, restored.seen, restored.seen + 0)
            (late := tf.train.Checkpoint()).restore(path).expect_partial()
            late.model = _model(tf, strategy)
            yield lambda: (late.model.w, late.model.seen)


@scenario
def saved_models(tf, strategy):
    model = _model(tf, strategy)
    model.predict = tf.function(lambda x: tf.tanh(x @ model.w), [tf.TensorSpec([None, 3])])
    model.count = tf.function(lambda: model.seen + 0)
    model.halve = tf.function(lambda: model.w.assign(model.w / 2))
    train(tf, strategy, model, tf.function, model.predict)
    model.count(), model.halve()
    with tempfile.TemporaryDirectory() as folder:
        with strategy.scope():
            tf.saved_model.save(model, folder)
        loaded = tf.saved_model.load(folder)
        yield lambda: (loaded.predict(X), loaded.count(), loaded.halve(), loaded.w)
        for wrap in (lambda f: f), tf.function:
            with strategy.scope():
                again = tf.saved_model.load(folder)
            yield lambda: train(tf, strategy, again, wrap, again.predict)[:2]


@scenario
def clusters(tf, strategy):
    cluster = tf.train.ClusterSpec({"worker": {0: "a:1", 2: "c:1"}, "chief": ["d:1"]})
    resolvers = tf.distribute.cluster_resolver
    simple = resolvers.SimpleClusterResolver(cluster, "d:1", "worker", 2, rpc_layer="grpc")
    config = {"cluster": {"worker": ["a:1", "b:1"]}, "task": {"type": "worker", "index": 1}}
    yield lambda: repr([cluster, cluster.job_tasks("worker"), cluster.task_indices("worker")])
    yield lambda: (cluster.num_tasks("worker"), cluster.task_address("worker", 2))
    yield from (lambda: cluster.num_tasks("ps"), lambda: cluster.task_address("worker", 1))
    yield lambda: (simple.master(), simple.master("worker", 0), repr(simple.num_accelerators()))
    with mock.patch.dict(os.environ, TF_CONFIG=json.dumps(config)):
        given = resolvers.TFConfigClusterResolver()
        yield lambda: (given.task_type, given.task_id, repr(given.cluster_spec()))
        yield lambda: (given.master(), given.master("worker", 0, "grpc"))


@scenario
def partitioners(tf, strategy):
    rules = tf.distribute.experimental.partitioners
    for rule in (
        rules.FixedShardsPartitioner(4),
        rules.MinSizePartitioner(50, 5),
        rules.MaxSizePartitioner(50),
        rules.MaxSizePartitioner(20, 3, bytes_per_string=2),
    ):
        cases = ([10, 3], tf.float32, 0), ([10, 3], tf.string, 0), ([10, 3], tf.float64, 1)
        yield lambda: [rule(tf.TensorShape(shape), *others) for shape, *others in cases]
    yield lambda: rules.MaxSizePartitioner(0)
