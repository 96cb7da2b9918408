"""What a trackable object counts as its children, and the containers that it wraps."""

import collections
import copy
import json
import operator
import pickle

import numpy as np
import pytest

from tailrace_tensors import Module, Variable, nest
from tailrace_tensors.extend import AutoTrackable, no_automatic_dependency_tracking

Pair = collections.namedtuple("Pair", "first second")
VALUES = [[], [1, [2, {"a": 3}]], {"b": [1], "a": (2, [3])}, {}, (1, [2]), Pair([1], 2)]


def held(value):
    owner = AutoTrackable()
    owner.value = value
    return owner.value


@pytest.mark.parametrize("value", [*VALUES, collections.OrderedDict(z=1, a=[2])], ids=str)
def test_a_held_container_acts_as_the_plain_one(value):
    ours = held(copy.deepcopy(value))
    assert isinstance(ours, dict if isinstance(value, dict) else type(value))
    assert ours == value and value == ours and ours == held(copy.deepcopy(value))
    assert not operator.ne(ours, value) and bool(ours) == bool(value)
    assert json.dumps(ours) == json.dumps(value)
    assert json.dumps(ours, indent=1, sort_keys=True) == json.dumps(value, indent=1, sort_keys=True)
    assert copy.copy(ours) == copy.deepcopy(ours) == pickle.loads(pickle.dumps(ours)) == value
    nest.assert_same_structure(ours, value)
    assert nest.map_structure(str, ours) == nest.map_structure(str, value)
    assert ours == value


@pytest.mark.parametrize(
    ("start", "steps"),
    [
        (
            [3, 1, 2],
            """x.append(4); x.extend(x); x.insert(1, 9); x.pop(); x.remove(1); x.sort(reverse=True)
            x.reverse(); x.index(9); x.count(2); x[1:3]; x[-1] = 5; x[:2] = [7]; del x[0]; x += (8,)
            x *= 2; x + [0]; [0] + x; x + x; x * 2; 2 * x; x < [9]; [9] < x; 5 in x; x.copy()
            list(reversed(x)); np.array(x).tolist(); [*x]; sum(x); tuple(x); x.clear()""",
        ),
        (
            {"a": 1},
            """x["b"] = 2; x.update(c=3); x.setdefault("d", []).append(4); x.get("z"); x.pop("a")
            x.pop("z", 0); x.popitem(); x | {"e": 5}; {"e": 5} | x; x |= {"f": 6}; dict(**x); {**x}
            [*x.items()]; x.keys() & {"b"}; [*reversed(x)]; x.copy(); del x["b"]; x.clear()""",
        ),
    ],
    ids=["list", "dict"],
)
def test_methods_do_what_pythons_do_and_show_in_the_original(start, steps):
    original = start.copy()
    ours, pythons = ({"x": x, "np": np} for x in (held(original), start.copy()))
    for step in map(str.strip, steps.replace("\n", ";").split(";")):
        is_statement = "= " in step or step.startswith("del")
        run = exec if is_statement else eval
        assert run(step, ours) == run(step, pythons), step
        assert ours["x"] == original == pythons["x"], step
        assert json.dumps(ours["x"]) == json.dumps(original), step


def test_wrappers_print_as_tensorflows_do():
    assert repr(held([1, {"a": 2}])) == "ListWrapper([1, DictWrapper({'a': 2})])"


def test_a_change_to_the_original_is_seen():
    module = Module()
    module.layers = layers = []
    layers.append([v := Variable(1)])
    assert module.variables[0] is v
    assert module.layers._trackable_children()["0"]._trackable_children()["0"] is v


def test_children_follow_assignment():
    class Owner(Module):
        @no_automatic_dependency_tracking
        def hide(self):
            self.hidden = [Variable(0)]

    owner = Owner()
    owner.a, owner.number, owner.sizes = Variable(1), 2, (3, 4)
    owner.pair, owner.gone = Pair(Variable(5), 6), Variable(7)
    owner.hide()
    owner.hidden += []
    del owner.gone
    children = owner._trackable_children()
    assert list(children) == ["a", "pair"] and type(owner.hidden) is list
    assert list(children["pair"]._trackable_children()) == ["first", "0"]
    with pytest.raises(ValueError, match="Another child is named 'a'"):
        owner._track_trackable(Variable(8), "a")
    with pytest.raises(TypeError, match="must be trackable"):
        owner._track_trackable(8, "b")


def test_a_copied_module_tracks_its_own_variables():
    module = Module()
    module.layers = [Variable(1)]
    module.layers.append(module)
    for twin in copy.deepcopy(module), pickle.loads(pickle.dumps(module)):
        assert twin._trackable_children()["layers"] is twin.layers
        assert twin.layers[0] is not module.layers[0] and twin.layers[1] is twin
