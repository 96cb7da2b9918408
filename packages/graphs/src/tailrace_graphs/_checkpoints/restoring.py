"""Gives objects their values, by following the same names through them and through a checkpoint.

Where the checkpoint has a child that an object lacks, the restore waits on the object and goes on
when the child is added. Every variable's shape and dtype is checked before any is assigned.
"""

from __future__ import annotations

import bisect
import collections
import functools
import itertools
import time
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tailrace_base import get_logger
from tailrace_base.errors import DataLossError, InvalidArgumentError, NotFoundError
from tailrace_formats import CheckpointReader, protos
from tailrace_graphs._checkpoints.object_graph import (
    GRAPH_KEY,
    Children,
    children_of,
    has_values,
    slot_of,
)
from tailrace_tensors import TensorShape, Variable, init_scope
from tailrace_tensors.extend import wrap

_log = get_logger(__name__)
_VALUE = "VARIABLE_VALUE"
_ticks = itertools.count()  # Orders two restores that a coarse clock gives the same time.


def stored_nodes(reader: CheckpointReader, path: str) -> Sequence[Any]:
    """The nodes of a checkpoint's object graph, each of whose references is valid."""
    data = reader.get_tensor(GRAPH_KEY)
    if not isinstance(data, bytes):
        raise DataLossError(f"The object graph of {path} is not a string.")
    nodes = list(protos.parse(protos.TrackableObjectGraph, data, f"The graph of {path}").nodes)
    numbers = {0} | {child.node_id for node in nodes for child in node.children}
    for slot in (slot for node in nodes for slot in node.slot_variables):
        numbers |= {slot.original_variable_node_id, slot.slot_variable_node_id}
    if min(numbers) < 0 or max(numbers) >= len(nodes):
        raise DataLossError(f"The object graph of {path} refers to objects that it lacks.")
    return nodes


def listing(names: Iterable[str]) -> str:
    """Some names, for a message."""
    first = list(itertools.islice(names, 11))
    return ", ".join(first[:10]) + " and more" * (len(first) > 10)


class Restore:
    """One reading of a checkpoint. By itself it matches variables by name, as TF1 did.

    Attributes:
        unused: the keys that no object has taken, of those that should be.
        matched: the objects that were found in the object graph, by their numbers there.
    """

    def __init__(self, reader: CheckpointReader, path: str) -> None:
        self.path, self._reader = path, reader
        self._shapes = reader.get_variable_to_shape_map()
        self._dtypes = reader.get_variable_to_dtype_map()
        self._began = time.time_ns() + next(_ticks)
        self.unused: dict[str, None] = {}
        self.matched = weakref.WeakValueDictionary[int, Any]()
        self._warning = weakref.finalize(self, _warn, path, self.unused)

    def expect_partial(self) -> None:
        """Log nothing about the values that stay unused."""
        self._warning.detach()

    def has_reached(self, item: Any) -> bool:
        """Whether an object has its values from this restore, or from a later one."""
        return bool(item._self_restored_at >= self._began)

    def by_name(self, items: Iterable[Any]) -> None:
        """Restore the variables whose names are keys."""
        named = [(v, v.name.removesuffix(":0")) for v in items if isinstance(v, Variable)]
        self._assign([(v, {_VALUE: name}) for v, name in named if name in self._shapes])

    def _check(self, item: Any, keys: Mapping[str, str]) -> None:
        for key in keys.values():
            if key not in self._shapes:
                raise NotFoundError(f"Key {key} not found in checkpoint {self.path}.")
        if isinstance(item, Variable):
            shape, dtype = TensorShape(self._shapes[key]), self._dtypes[key]
            if dtype != item.dtype or not item.shape.is_compatible_with(shape):
                raise (ValueError if dtype == item.dtype else InvalidArgumentError)(
                    f"{item.name} is {item.dtype.name} of shape {item.shape}, but {key} in "
                    f"{self.path} is {dtype.name} of shape {shape}. Nothing was assigned."
                )

    def _assign(self, targets: Sequence[tuple[Any, Mapping[str, str]]]) -> None:
        """Give each object the tensors that have these keys, by its own names for them."""
        for item, keys in targets:
            self._check(item, keys)
        arrays = self._reader.read_each((key,) for _, keys in targets for key in keys.values())
        for item, keys in targets:
            values = {name: wrap(next(arrays), self._dtypes[key]) for name, key in keys.items()}
            try:
                with init_scope():  # A trace that creates the object is dropped, and never runs.
                    item._restore_from_tensors(values)
            except InvalidArgumentError as error:
                raise InvalidArgumentError(
                    f"Cannot restore {listing(keys.values())} from {self.path}: {error.message}"
                ) from None
            vars(item)["_self_restored_at"] = self._began


def _warn(path: str, unused: Mapping[str, None]) -> None:
    if unused:
        _log.warning(
            "No object took these values of %s: %s. If that is meant, call expect_partial() on "
            "the status that restore gives.",
            path,
            listing(unused),
        )


class ObjectRestore(Restore):
    """One reading of a checkpoint that has an object graph."""

    def __init__(self, reader: CheckpointReader, path: str, with_slots: bool) -> None:
        super().__init__(reader, path)
        self._nodes, self._keys = stored_nodes(reader, path), sorted(self._shapes)
        # A slot can be found once both its optimizer and its variable are.
        self._slots = collections.defaultdict[int, list[tuple[int, Any]]](list)
        skipped = set()
        for owner, node in enumerate(self._nodes):
            for slot in node.slot_variables:
                for number in (owner, slot.original_variable_node_id) if with_slots else ():
                    self._slots[number].append((owner, slot))
                skipped |= set() if with_slots else {slot.slot_variable_node_id}
        for number in range(len(self._nodes)):
            if number not in skipped:
                self.unused |= dict.fromkeys(self._attributes(number).values())

    def _attributes(self, number: int) -> dict[str, str]:
        """Older Keras models keep their configuration too, which nothing restores."""
        attributes = self._nodes[number].attributes
        return {a.name: a.checkpoint_key for a in attributes if a.name != "OBJECT_CONFIG_JSON"}

    def _wanted(self, item: Any, attributes: Mapping[str, str]) -> Mapping[str, str]:
        if not has_values(item):
            return {}
        if isinstance(item, Variable):
            return {name: key for name, key in attributes.items() if name == _VALUE}
        if not item._saveable_name:
            return attributes
        if (start := attributes.get(item._saveable_name)) is None:
            return {}
        first, end = (bisect.bisect_left(self._keys, start + last) for last in ("", "\U0010ffff"))
        return {key.removeprefix(start): key for key in self._keys[first:end]}

    def start(self, root: Any, children: Children) -> None:
        """Restore the root. If that fails, its error says more than a warning would."""
        try:
            self._match(0, root, children, is_late=False)
        except BaseException:
            self.expect_partial()
            raise

    def _match(
        self, number: int, root: Any, children: Children = children_of, is_late: bool = True
    ) -> None:
        """Restore an object, and all that it leads to, from the node of this number."""
        pending, found = collections.deque([(number, root)]), dict[int, Any]()
        waits, targets = [], dict[int, tuple[int, Any, Mapping[str, str]]]()
        while pending:
            number, item = pending.popleft()
            if (known := found.get(number, self.matched.get(number))) is not None:
                if known is not item and (shared := listing(self._attributes(number).values())):
                    _log.warning("Two objects ask for %s, and only the first gets it.", shared)
                continue
            found[number], ours = item, children(item)
            if keys := self._wanted(item, self._attributes(number)):
                targets.setdefault(id(item), (number, item, keys))
            for child in self._nodes[number].children:
                if child.local_name in ours:
                    pending.append((child.node_id, ours[child.local_name]))
                elif _may_have_values(self._nodes[child.node_id]):
                    waits.append((item, child))
            pending += self._slots_at(number, collections.ChainMap(found, self.matched))
        # What has waited must not undo a restore that began later.
        self._assign([t[1:] for t in targets.values() if not (is_late and self.has_reached(t[1]))])
        self.matched.update(found)
        for number, _, _ in targets.values():
            for key in self._attributes(number).values():
                self.unused.pop(key, None)
        for item, child in waits:
            item._when_tracked(child.local_name, functools.partial(self._match, child.node_id))

    def _slots_at(self, number: int, known: Mapping[int, Any]) -> Iterable[tuple[int, Any]]:
        for owner, stored in self._slots.get(number, ()):
            optimizer, variable = known.get(owner), known.get(stored.original_variable_node_id)
            if optimizer is not None and variable is not None:
                slot = slot_of(optimizer, variable, stored.slot_name)
                if slot is None and hasattr(optimizer, "add_slot"):
                    slot = optimizer.add_slot(variable, stored.slot_name)
                if slot is not None:
                    yield stored.slot_variable_node_id, slot


def _may_have_values(node: Any) -> bool:
    return bool(node.has_checkpoint_values.value or not node.HasField("has_checkpoint_values"))
