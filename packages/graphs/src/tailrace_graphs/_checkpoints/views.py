"""Looking at an object graph, in memory or in a checkpoint, without restoring anything."""

from __future__ import annotations

import os
import weakref
from typing import Any

from tailrace_filesystems import Path
from tailrace_formats import CheckpointReader
from tailrace_graphs._checkpoints.object_graph import GRAPH_KEY, ObjectGraph, children_of
from tailrace_graphs._checkpoints.restoring import stored_nodes
from tailrace_tensors.extend import Trackable


class TrackableView:
    """The objects that a checkpoint of `root` would hold."""

    def __init__(self, root: Any) -> None:
        self._root = root() if isinstance(root, weakref.ref) else root

    @property
    def root(self) -> Any:
        """Where the graph begins."""
        return self._root

    @classmethod
    def children(cls, obj: Any, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """An object's children, by name."""
        return children_of(obj, save_type, **kwargs)

    def descendants(self) -> list[Any]:
        """The root and all that it leads to, breadth first."""
        return ObjectGraph(self.root, self.children, slots=False).nodes


class CheckpointView:
    """The objects in a checkpoint, by their numbers. The root is 0."""

    def __init__(self, save_path: Path) -> None:
        reader = CheckpointReader(path := os.fsdecode(save_path))
        if not reader.has_tensor(GRAPH_KEY):
            raise ValueError(f"{path} has no object graph: it goes by names, as TF1's Saver does.")
        self._nodes = stored_nodes(reader, path)

    def children(self, node_id: int) -> dict[str, int]:
        """A node's children, by name."""
        return {child.local_name: child.node_id for child in self._nodes[node_id].children}

    def descendants(self) -> list[int]:
        """The root and all that it leads to, breadth first."""
        order, seen = [0], {0}
        for number in order:
            order += [n for n in dict.fromkeys(self.children(number).values()) if n not in seen]
            seen.update(self.children(number).values())
        return order

    def match(self, obj: Any) -> dict[int, Any]:
        """The objects that `obj` leads to by the same names as the checkpoint's root does."""
        if not isinstance(obj, Trackable):
            raise ValueError(f"obj must be trackable, but is {obj!r:.80}.")
        order, matched = [0], {0: obj}
        for number in order:
            ours = children_of(matched[number])
            for name, child in self.children(number).items():
                if name in ours and child not in matched:
                    order.append(child)
                    matched[child] = ours[name]
        return matched

    def diff(self, obj: Any) -> tuple[dict[int, Any], list[int], list[Any]]:
        """What `match` gives, the nodes only in the checkpoint, and the objects only in `obj`."""
        graph = ObjectGraph(obj, slots=False)
        matched = self.match(obj)
        found = set(map(id, matched.values()))
        return (
            matched,
            [number for number in self.descendants() if number not in matched],
            [item for item in graph.nodes if id(item) not in found],
        )
