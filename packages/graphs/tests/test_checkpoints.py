"""`tf.train.Checkpoint` and its manager. The keys expected here are TensorFlow's."""

import gc
import os
import shutil
import time

import pytest

import tailrace as tf
from checkpoint_cases import menagerie, optimizer, state
from tailrace_formats import write_checkpoint

VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keys(prefix):
    return {key for key, _ in tf.train.list_variables(prefix)}


def test_every_kind_of_object_comes_back():
    source, target = menagerie(tf, 1), menagerie(tf, 0)
    assert tf.train.Checkpoint(source).save("run/ckpt") == "run/ckpt-1"
    checkpoint = tf.train.Checkpoint(target)
    checkpoint.restore(tf.train.latest_checkpoint("run")).assert_consumed()
    assert state(tf, target) == state(tf, source) != state(tf, menagerie(tf, 0))
    assert keys(checkpoint.save("run/ckpt")) > {
        f"odd/a..b.Sc/1/1/0{VALUE}",
        f"pair/right{VALUE}",
        f"generator/_state_var{VALUE}",
        f"save_counter{VALUE}",
        "table/.ATTRIBUTES/table-keys",
        "dense/.ATTRIBUTES/table-values",
        "inner/note/.ATTRIBUTES/py_state",
    }
    assert tf.train.latest_checkpoint("run") == "run/ckpt-2"


def test_objects_that_come_later_are_restored_then():
    model = tf.Module()
    model.layers = [tf.Variable(1), {"w": tf.Variable(2)}, (tf.Variable(3),)]
    prefix = tf.train.Checkpoint(model=model).write("a")
    checkpoint = tf.train.Checkpoint()
    status = checkpoint.read(prefix)
    with pytest.raises(AssertionError, match="Only the root"):
        status.assert_nontrivial_match()
    checkpoint.model = model = tf.Module()
    model.layers = []
    model.layers += [tf.Variable(0), {}]
    model.layers[1]["w"] = tf.Variable(0)
    with pytest.raises(AssertionError, match=r"No object took .* model/layers/2/0"):
        status.assert_nontrivial_match().assert_existing_objects_matched().assert_consumed()
    model.layers.append((tf.Variable(0),))
    status.assert_consumed()
    assert [int(v) for v in model.variables] == [1, 2, 3]
    model.extra = tf.Variable(0)
    with pytest.raises(AssertionError, match="no values to these objects: model/extra"):
        status.assert_existing_objects_matched()


def test_the_latest_restore_wins():
    old, new = (tf.train.Checkpoint(v=tf.Variable(n)).write(f"a{n}") for n in (1, 2))
    first, second = tf.train.Checkpoint(), tf.train.Checkpoint()
    first.read(old), second.read(old), second.read(new)
    second.v = tf.Variable(0)
    first.v = second.v
    assert int(first.v) == 2
    first.read(old)
    assert int(first.v) == 1


@pytest.mark.parametrize(
    ("wrong", "error"), [([0, 0], ValueError), (0.0, tf.errors.InvalidArgumentError)]
)
def test_a_wrong_variable_is_named_and_nothing_is_assigned(wrong, error):
    prefix = tf.train.Checkpoint(a=tf.Variable(1), b=tf.Variable(2)).write("a")
    target = tf.train.Checkpoint(a=tf.Variable(0), b=tf.Variable(wrong))
    with pytest.raises(error, match=f"b{VALUE} in a is int32 of shape"):
        target.read(prefix)
    assert int(target.a) == 0


def test_what_cannot_be_done_says_why():
    with pytest.raises(ValueError, match="step must be trackable"):
        tf.train.Checkpoint(step=3)
    with pytest.raises(ValueError, match="under the key 1"):
        tf.train.Checkpoint(d={1: tf.Variable(1)}).write("a")
    with pytest.raises(ValueError, match="root has a child named 'v'"):
        tf.train.Checkpoint(tf.train.Checkpoint(v=tf.Variable(1)), v=tf.Variable(2))
    with pytest.raises(tf.errors.NotFoundError, match="no checkpoint at absent"):
        tf.train.Checkpoint().restore("absent")
    with pytest.raises(AssertionError, match="was None"):
        tf.train.Checkpoint().restore(None).expect_partial().assert_consumed()
    write_checkpoint("bad", [("_CHECKPOINTABLE_OBJECT_GRAPH", b"\n\4\n\2\x08\5")])
    with pytest.raises(tf.errors.DataLossError, match="objects that it lacks"):
        tf.train.Checkpoint().restore("bad")


def test_unused_values_are_logged_unless_expected(monkeypatch):
    prefix, logged = tf.train.Checkpoint(v=tf.Variable(1)).write("a"), []
    gc.collect()
    monkeypatch.setattr(
        "tailrace_graphs._checkpoints.restoring._log.warning", lambda *a: logged.append(a[1:])
    )
    tf.train.Checkpoint().read(prefix).expect_partial()
    tf.train.Checkpoint().read(prefix)
    gc.collect()
    assert logged == [("a", f"v{VALUE}")]


def test_slots_go_by_their_variables():
    def build(n):
        weight = tf.Variable(1)
        return tf.train.Checkpoint(w=weight, opt=optimizer(tf, [weight], n))

    prefix, target = build(5).write("a"), build(0)
    assert f"w/.OPTIMIZER_SLOT/opt/m{VALUE}" in keys(prefix)
    target.read(prefix, tf.train.CheckpointOptions(experimental_skip_slot_variables=True))
    assert int(target.opt.get_slot(target.w, "m")) == 0
    target.read(prefix).assert_consumed()
    assert int(target.opt.get_slot(target.w, "m")) == 5


def test_a_checkpoint_without_a_graph_goes_by_names():
    write_checkpoint("a", [("dense/kernel", 3), ("unused", 4)])
    checkpoint = tf.train.Checkpoint(v=tf.Variable(0, name="dense/kernel", dtype=tf.int64))
    status = checkpoint.restore("a").assert_consumed()
    assert int(checkpoint.v) == 3
    checkpoint.other = tf.Variable(0)
    with pytest.raises(AssertionError, match=r"goes by variables' names.*: other"):
        status.assert_consumed()


def test_a_deep_chain_needs_no_recursion():
    def chain(n):
        root = last = tf.Module()
        for _ in range(3000):
            last.next = last = tf.Module()
        last.v = tf.Variable(n)
        return tf.train.Checkpoint(root), last.v

    target, variable = chain(0)
    target.read(chain(1)[0].write("a")).assert_consumed()
    assert int(variable) == 1


@pytest.mark.parametrize("name", ["objects", "keras2_text"])
def test_a_loaded_model_saves_what_it_was_loaded_from(saved, name):
    checkpoint = tf.train.Checkpoint(tf.saved_model.load(saved / name))
    ours = tf.train.load_checkpoint(checkpoint.write("a"))
    theirs = tf.train.load_checkpoint(saved / name / "variables/variables")
    assert len(keys("a")) == len(theirs.get_variable_to_shape_map())
    for key in keys("a") - {"_CHECKPOINTABLE_OBJECT_GRAPH"}:
        assert not theirs.has_tensor(key) or sorted(ours.read(key).flat) == sorted(
            theirs.read(key).flat
        )
    checkpoint.read("a").assert_consumed()
    checkpoint.restore(saved / name).assert_nontrivial_match()


def test_a_traced_function_can_write_and_make_tables():
    checkpoint = tf.train.Checkpoint(v=tf.Variable(0))

    @tf.function
    def step(prefix):
        entries = tf.lookup.KeyValueTensorInitializer(tf.constant(["a"]), tf.constant([5]))
        checkpoint.v.assign_add(tf.lookup.StaticHashTable(entries, -1)[tf.constant("a")])
        return checkpoint.write(prefix)

    assert [step(tf.constant(prefix)).numpy() for prefix in "ab"] == [b"a", b"b"]
    assert [tf.train.load_variable(prefix, f"v{VALUE}") for prefix in "ab"] == [5, 10]


def manager(**options):
    checkpoint = tf.train.Checkpoint(step=tf.Variable(0))
    return tf.train.CheckpointManager(checkpoint, "run", step_counter=checkpoint.step, **options)


def on_disk():
    return sorted(name.removesuffix(".index") for name in os.listdir("run") if "index" in name)


def test_a_manager_prunes_and_another_goes_on():
    begun = []
    for expected in None, "run/net-2":
        ours = manager(max_to_keep=3, checkpoint_name="net", init_fn=lambda: begun.append(1))
        assert ours.restore_or_initialize() == expected
        ours.save(), ours.save()
    assert begun == [1] and ours.checkpoints == ["run/net-2", "run/net-3", "run/net-4"]
    assert on_disk() == ["net-2", "net-3", "net-4"] and len(os.listdir("run")) == 7


def test_a_manager_spares_one_every_few_hours(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: now)
    now = 1000.0
    ours = manager(max_to_keep=1, keep_checkpoint_every_n_hours=2)
    for _ in range(6):
        now += 3600
        ours.save()
    assert on_disk() == ["ckpt-2", "ckpt-4", "ckpt-6"] and ours.checkpoints == ["run/ckpt-6"]


def test_a_manager_waits_for_its_interval():
    ours = manager(max_to_keep=None, checkpoint_interval=3)
    step = ours.checkpoint.step
    assert [ours.save(step.assign(n)) for n in (1, 3, 4)] == ["run/ckpt-1", None, "run/ckpt-4"]
    forced = [ours.save(step.assign(n), check_interval=False) for n in (4, 5)]
    assert forced == [None, "run/ckpt-5"]


def test_a_failed_save_changes_nothing(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    ours = manager(max_to_keep=1)
    ours.save()
    with monkeypatch.context() as patch, pytest.raises(tf.errors.ResourceExhaustedError):
        patch.setattr(os, "fsync", full)
        ours.save()
    assert ours.latest_checkpoint == tf.train.latest_checkpoint("run") == "run/ckpt-1"
    assert ours.save() == "run/ckpt-2" and len(os.listdir("run")) == 3


def test_a_copied_folder_does_not_prune_the_original(tmp_path):
    tf.train.CheckpointManager(tf.train.Checkpoint(), tmp_path / "first", 1).save(5)
    shutil.copytree("first", "run")
    manager(max_to_keep=1).save()
    assert on_disk() == ["ckpt-1"] and os.path.exists("first/ckpt-5.index")


def test_the_iterator_gives_each_new_checkpoint():
    ours = manager(max_to_keep=1)
    found = tf.train.checkpoints_iterator("run", timeout=0, timeout_fn=lambda: "3" in ours.save())
    assert list(found) == ["run/ckpt-1", "run/ckpt-2"]


def test_views_compare_objects_with_a_checkpoint():
    view = tf.train.CheckpointView(tf.train.Checkpoint(a=[tf.Variable(1)], b=[]).write("a"))
    assert view.children(0) == {"a": 1, "b": 2} and view.descendants() == [0, 1, 2, 3]
    root = tf.train.Checkpoint(a=[], c=tf.Module())
    assert view.diff(root) == ({0: root, 1: []}, [2, 3], [root.c])
    assert tf.train.TrackableView(root).descendants() == [root, [], root.c]


def test_restoring_within_a_graph_is_refused(tmp_path):
    checkpoint = tf.train.Checkpoint(v=tf.Variable(1.0))
    path = checkpoint.save(tmp_path / "c")
    with pytest.raises(NotImplementedError, match="cannot be traced"):
        tf.function(lambda: checkpoint.restore(path) and None, autograph=False)()
    with tf.Graph().as_default(), pytest.raises(NotImplementedError, match="cannot be traced"):
        tf.train.Checkpoint(v=tf.Variable(0.0)).restore(path)
