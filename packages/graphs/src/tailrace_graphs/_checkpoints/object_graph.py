"""The objects that a root leads to, numbered breadth first, and the checkpoint of their values.

A value's key is its object's shortest path from the root. Readers do not depend on the keys: they
follow the graph, which is stored beside the values.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tailrace_filesystems import Path
from tailrace_formats import protos, write_checkpoint
from tailrace_tensors import Tensor, Variable, convert_to_tensor, init_scope
from tailrace_tensors.extend import Trackable, as_trackable, unwrap

GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
Children = Callable[[Any], Mapping[str, Any]]


def children_of(item: Any, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Trackable]:
    """An object's children. A tuple gets a new node each time that it is met."""
    named = item._trackable_children(save_type, **kwargs).items()
    nodes = {name: node for name, child in named if (node := as_trackable(child)) is not None}
    return {
        name: _unwrapped(node) if save_type == "savedmodel" else node
        for name, node in nodes.items()
    }


def _unwrapped(node: Any) -> Any:
    """A SavedModel holds one of Keras's variables as the variable within it."""
    return node.value if hasattr(type(node), "_should_act_as_resource_variable") else node


def has_values(item: Any) -> bool:
    """Whether an object saves tensors of its own."""
    if not isinstance(item, Trackable):
        return False
    method = item._serialize_to_tensors
    return getattr(method, "__func__", method) is not Trackable._serialize_to_tensors


def slot_of(optimizer: Any, variable: Any, name: str) -> Any:
    """The variable of this name that an optimizer keeps for another, or None."""
    with contextlib.suppress(AttributeError, KeyError):
        return optimizer.get_slot(variable, name)
    return None


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


class ObjectGraph:
    """A walk from a root. `children` is asked once for each object, and may give any objects.

    Attributes:
        nodes: the objects, with the root first and optimizers' slot variables last.
        children: for each node, the numbers of its children by name.
        slots: for an optimizer's number, triples of a variable's, a name, and the slot's number.
    """

    def __init__(self, root: Any, children: Children = children_of, slots: bool = True) -> None:
        self.nodes: list[Any] = []
        self.children: list[dict[str, int]] = []
        self.slots: dict[int, list[tuple[int, str, int]]] = {}
        self._numbers: dict[int, int] = {}
        self._steps: list[tuple[int, str]] = []  # Each node's parent, and the path from there.
        self.add(root, 0, "")
        for number, item in enumerate(self.nodes):  # The list grows as it is walked.
            for name, child in children(item).items():
                self.children[number][name] = self.add(child, number, _escaped(name))
        if slots:
            self._add_slots()

    def add(self, item: Any, parent: int = 0, step: str = "") -> int:
        """An object's number. One that is new gets the next, and its children are not walked."""
        number = self._numbers.setdefault(id(item), len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(item)
            self.children.append({})
            self._steps.append((parent, step))
        return number

    def number(self, item: Any) -> int | None:
        """An object's place in `nodes`, if it has one."""
        return self._numbers.get(id(item))

    def path(self, number: int) -> str:
        """The names that lead from the root to a node, as its keys begin."""
        steps = []
        while number:
            number, step = self._steps[number]
            steps.append(step)
        return "/".join(reversed(steps))

    def _add_slots(self) -> None:
        variables = [(n, item) for n, item in enumerate(self.nodes) if has_values(item)]
        for owner, optimizer in enumerate(list(self.nodes)):
            for name in optimizer.get_slot_names() if hasattr(optimizer, "get_slot_names") else ():
                step = f".OPTIMIZER_SLOT/{self.path(owner)}/{_escaped(name)}"
                for number, variable in variables:
                    if (slot := slot_of(optimizer, variable, name)) is not None:
                        found = number, name, self.add(slot, number, step)
                        self.slots.setdefault(owner, []).append(found)

    def key(self, number: int, name: str) -> str:
        """The key of the tensor that a node's `_serialize_to_tensors` gives this name."""
        name = self.nodes[number]._saveable_name + name
        return f"{self.path(number)}/.ATTRIBUTES/{_escaped(name)}"

    def link(self, nodes: Any) -> None:
        """Add each node's children and slots to a TrackableObjectGraph's or a SavedModel's."""
        for number, children in enumerate(self.children):
            nodes.add(
                children=[{"local_name": name, "node_id": n} for name, n in children.items()],
                slot_variables=[
                    {"original_variable_node_id": a, "slot_name": b, "slot_variable_node_id": c}
                    for a, b, c in self.slots.get(number, ())
                ],
            )

    def tensors(self) -> Iterator[tuple[str, Tensor]]:
        """Each key and tensor of the checkpoint, read when asked for. The graph comes last."""
        proto = protos.TrackableObjectGraph()
        self.link(proto.nodes)
        for number, (item, node) in enumerate(zip(self.nodes, proto.nodes)):
            if has_values(item):
                values = item._serialize_to_tensors()
                for name in [""] if item._saveable_name else values:
                    node.attributes.add(
                        name=item._saveable_name + name,
                        full_name=item.name.removesuffix(":0")
                        if isinstance(item, Variable)
                        else "",
                        checkpoint_key=self.key(number, name),
                    )
                for name, value in values.items():
                    yield self.key(number, name), convert_to_tensor(value)
        self._mark_values(proto.nodes)
        yield GRAPH_KEY, convert_to_tensor(proto.SerializeToString())

    def _mark_values(self, nodes: Any) -> None:
        """Tell readers which nodes lead to any value, so that they need not wait for the others."""
        parents: list[list[int]] = [[] for _ in self.nodes]
        for number, children in enumerate(self.children):
            nodes[number].has_checkpoint_values.SetInParent()
            for child in children.values():
                parents[child].append(number)
        pending = [n for n, node in enumerate(nodes) if node.attributes or node.slot_variables]
        while pending:
            flag = nodes[number := pending.pop()].has_checkpoint_values
            if not flag.value:
                flag.value = True
                pending += parents[number]

    def write(self, prefix: Path) -> None:
        """Write the checkpoint now, one object's values at a time."""
        with init_scope():
            write_checkpoint(prefix, ((key, unwrap(t), t.dtype) for key, t in self.tensors()))
