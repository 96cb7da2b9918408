"""`tf.distribute` on a mesh. `test_replicas.py` runs these."""

import gc
import json
import pickle
import weakref

import numpy as np
import pytest

import tailrace as tf
from graph_cases import outcomes
from op_cases import assert_same_outcome
from replica_cases import ANSWERS, SCENARIOS, divide_cpu, each, replica, steps_of, ways
from tailrace_tensors._runtime import meshes, spmd

divide_cpu(tf)
RECORDED = json.loads(ANSWERS.read_text())
STRATEGY = tf.distribute.MirroredStrategy()
RUNS = [(name, "auto") for name in SCENARIOS] + [("training", "never"), ("training", "always")]


def parts(value):
    return [np.asarray(x).tolist() for x in STRATEGY.experimental_local_results(value)]


def total(x):
    return replica(tf).all_reduce("SUM", x)


@pytest.fixture
def programs(monkeypatch):
    """The SPMD programs that have run."""
    found, execute = [], spmd.Spmd._execute
    monkeypatch.setattr(spmd.Spmd, "_execute", lambda *x: (found.append(x[1]), execute(*x))[1])
    return found


@pytest.mark.parametrize(("name", "tier"), RUNS)
def test_matches_tensorflow(name, tier, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", tier)
    theirs = [answer for key, answer in RECORDED.items() if key.split()[0] == name]
    for got, want in zip(outcomes(tf, steps_of(tf, name)), theirs, strict=True):
        assert_same_outcome(got, want)


def test_a_step_is_one_program_whose_variables_stay_on_the_mesh(programs, monkeypatch):
    with STRATEGY.scope():
        w = tf.Variable(tf.ones([64, 64]))

    @tf.function
    def step(x):
        w.assign_sub(total(tf.nn.relu(x @ w)) / 2**20)

    x = each(tf, STRATEGY, *(tf.fill([64, 64], float(n)) for n in (1, 2, 3)))
    STRATEGY.run(step, (x,))
    before = w.read_value()
    monkeypatch.setattr(meshes.Mesh, "spread", None)  # Nothing has to be sent again.
    STRATEGY.run(step, (x,))
    assert programs == programs[:1] * 2
    assert "all-reduce" in programs[0].run.as_text()
    factor = 1 - 6 * 64 / 2**20
    np.testing.assert_allclose(before, np.full((64, 64), factor), rtol=1e-6)
    np.testing.assert_allclose(w.values, np.full((3, 64, 64), factor**2), rtol=1e-6)


def test_a_write_between_steps_reaches_the_next():
    with STRATEGY.scope():
        v = tf.Variable(1.0)
    double = tf.function(lambda: v.assign(v * 2))
    STRATEGY.run(double)
    v.values[1].assign_add(1)
    assert parts(STRATEGY.run(double)) == [4, 6, 4]
    v.assign(5)
    assert parts(STRATEGY.run(double)) == [10, 10, 10]


def test_branches_and_loops_with_collectives_stay_in_the_program(programs):
    def step(x):
        while total(x) < 100:
            x *= 2
        return total(x) if total(x) > 0 else x

    assert parts(STRATEGY.run(tf.function(step), (each(tf, STRATEGY, 1, 2, 3),))) == [192] * 3
    assert len(programs) == 1


def test_replicas_that_part_ways_get_an_error():
    def branch(x):
        return total(x) if x > 1 else x

    def loop(x):
        while x < 3:
            x += total(1) // 3
        return x

    for step in branch, loop:
        for run in ways(tf, STRATEGY, step, each(tf, STRATEGY, 1, 2, 3)):
            with pytest.raises(RuntimeError, match="out of step"):
                run()


def test_a_check_that_fails_on_one_replica_stops_all_before_their_writes():
    with STRATEGY.scope():
        v = tf.Variable(0.0)
    step = tf.function(lambda i: v.assign_add(total(tf.gather([1.0, 2], i))))
    STRATEGY.run(step, (each(tf, STRATEGY, 0, 1, 1),))
    with pytest.raises(tf.errors.InvalidArgumentError, match="GatherV2"):
        STRATEGY.run(step, (each(tf, STRATEGY, 0, 1, 2),))
    assert parts(v) == [5] * 3


def test_each_replica_draws_its_own_numbers_again_after_set_seed():
    draw = tf.function(lambda n: tf.random.uniform(tf.shape(n))[0])
    even, uneven = (each(tf, STRATEGY, [0], [0], [0] * size) for size in (1, 2))

    def draws():
        tf.random.set_seed(1)
        return [y for x in (even, even, uneven) for y in parts(STRATEGY.run(draw, (x,)))][:8]

    assert (first := draws()) == draws()
    assert len(set(first[:6])) == 6


def test_a_variable_from_outside_is_shared(programs):
    factor, count = tf.Variable(2), tf.Variable(0)
    scaled, x = tf.function(lambda x: x * factor), each(tf, STRATEGY, 1, 2, 3)
    assert parts(STRATEGY.run(scaled, (x,))) == [2, 4, 6]
    factor.assign(3)
    assert parts(STRATEGY.run(scaled, (x,))) == [3, 6, 9]
    assert len(programs) == 2
    STRATEGY.run(tf.function(count.assign_add), (x,))
    assert count.numpy() == 6
    with pytest.raises(ValueError, match="not made within this strategy's scope"):
        STRATEGY.extended.update(count, lambda v: v.assign(0))


def test_replicas_without_devices_take_turns(programs):
    strategy = tf.distribute.MirroredStrategy(["GPU:0", "GPU:1"])
    sums = strategy.run(tf.function(total), (each(tf, strategy, 1, 2),))
    assert (parts(sums), programs) == ([3, 3], [])
    with pytest.raises(ValueError, match="only one replica"):
        tf.distribute.MirroredStrategy(["CPU:0", "/cpu:0"])


def test_init_scope_writes_every_copy():
    with STRATEGY.scope():
        v = tf.Variable(0)

    @tf.function
    def step():
        with tf.init_scope():
            v.assign(4)
        return v + 1

    assert parts(STRATEGY.run(step)) == [5] * 3


def test_a_method_that_ran_as_a_step_is_traced_once_and_let_go():
    class Model:
        @tf.function
        def step(self, x):
            return x + 1

    model, x = Model(), each(tf, STRATEGY, 1, 2, 3)
    assert [parts(STRATEGY.run(model.step, (x,))) for _ in range(2)] == [[2, 3, 4]] * 2
    assert model.step.experimental_get_tracing_count() == 1
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_only_the_first_replica_writes_summaries(tmp_path):
    with tf.summary.create_file_writer(str(tmp_path)).as_default():
        for run in ways(tf, STRATEGY, lambda: tf.summary.scalar("x", 1.0, step=0)):
            assert parts(run()) == [True, False, False]


def test_tf1_optimizers_sum_their_gradients():
    with STRATEGY.scope():
        v, optimizer = tf.Variable(1.0), tf.compat.v1.train.MomentumOptimizer(0.5, 0.5)
    step = tf.function(lambda x: optimizer.apply_gradients([(x, v)]))
    for _ in range(2):
        STRATEGY.run(step, (each(tf, STRATEGY, 1.0, 2.0, 3.0),))
    assert parts(v) == [1 - 3 - 4.5] * 3


def test_a_pickle_holds_the_value():
    with STRATEGY.scope():
        v = tf.Variable(2.0, synchronization=tf.VariableSynchronization.ON_READ, aggregation=1)
        assert pickle.loads(pickle.dumps(v)).numpy() == 6
    assert pickle.loads(pickle.dumps(v)).numpy() == 6


def test_a_signature_cannot_run_replicas(tmp_path):
    model = tf.Module()
    step = tf.function(lambda: STRATEGY.reduce("SUM", STRATEGY.run(tf.ones, ([],)), None), [])
    with pytest.raises(ValueError, match="combines the replicas"):
        tf.saved_model.save(model, tmp_path, step)


def test_an_iterator_is_restored_under_another_strategy(tmp_path):
    dataset = tf.data.Dataset.range(12).batch(3).prefetch(2)
    next(iterator := iter(STRATEGY.experimental_distribute_dataset(dataset)))
    path = tf.train.Checkpoint(iterator=iterator).write(tmp_path / "a")
    tf.train.Checkpoint(iterator=(plain := iter(dataset))).read(path).assert_consumed()
    assert next(plain).numpy().tolist() == [3, 4, 5]
    path = tf.train.Checkpoint(iterator=plain).write(tmp_path / "b")
    tf.train.Checkpoint(iterator=iterator).read(path).assert_consumed()
    assert parts(next(iterator)) == [[6], [7], [8]]


def test_replicas_whose_input_has_ended_get_empty_batches():
    def make(context):
        numbers = tf.data.Dataset.range(context.input_pipeline_id + 1)
        rows = numbers.map(lambda n: (tf.sparse.from_dense([n + 1]), tf.range(n + 1), None))
        return rows.map(lambda s, r, _: (s, tf.RaggedTensor.from_tensor(r[None]), _)).batch(2)

    mode = tf.distribute.InputReplicationMode.PER_REPLICA
    dataset = STRATEGY.distribute_datasets_from_function(
        make, tf.distribute.InputOptions(None, mode)
    )

    def sums(sparse, ragged, _):
        return tf.stack([tf.reduce_sum(sparse.values), tf.reduce_sum(ragged), ragged.nrows()])

    step = tf.function(lambda iterator: STRATEGY.run(sums, next(iterator)))
    expected = [[[1, 0, 1], [3, 1, 2], [3, 1, 2]], [[0, 0, 0], [0, 0, 0], [3, 3, 1]]]
    assert [parts(STRATEGY.run(sums, x)) for x in dataset] == expected
    iterator = iter(dataset)
    assert [parts(step(iterator)) for _ in range(2)] == expected
    with pytest.raises(tf.errors.OutOfRangeError):
        step(iterator)
    with pytest.raises(ValueError, match="Call batch"):
        STRATEGY.experimental_distribute_dataset(tf.data.Dataset.range(3))
