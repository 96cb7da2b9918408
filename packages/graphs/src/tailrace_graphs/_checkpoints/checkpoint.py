"""`tf.train.Checkpoint`, its options, and the status that tells how far a restore has come."""

from __future__ import annotations

import contextlib
import inspect
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from tailrace_filesystems import gfile
from tailrace_formats import CheckpointReader, dtypes, split_path, write_checkpoint_state
from tailrace_graphs._checkpoints.object_graph import (
    GRAPH_KEY,
    ObjectGraph,
    children_of,
    has_values,
)
from tailrace_graphs._checkpoints.restoring import ObjectRestore, Restore, listing
from tailrace_tensors import (
    Variable,
    convert_to_tensor,
    executing_eagerly,
    identity,
    init_scope,
    is_tensor,
    name_scope,
)
from tailrace_tensors.extend import AutoTrackable, Trackable, as_trackable, context, ops


class CheckpointOptions:
    """How to save or restore. Every save is one shard, and is done when its call returns.

    So only the callbacks, which may take the prefix, and the skipping of slots have any effect.
    """

    def __init__(
        self,
        experimental_io_device: str | None = None,
        experimental_enable_async_checkpoint: bool = False,
        experimental_write_callbacks: Sequence[Callable[..., Any]] | None = None,
        enable_async: bool = False,
        experimental_skip_slot_variables: bool = False,
        experimental_sharding_callback: Any = None,
    ) -> None:
        for callback in experimental_write_callbacks or ():
            if len(inspect.signature(callback).parameters) > 1:
                raise AssertionError(f"A callback takes the prefix or nothing, unlike {callback}.")
        self.experimental_io_device = experimental_io_device
        self.enable_async = experimental_enable_async_checkpoint or enable_async
        self.experimental_enable_async_checkpoint = self.enable_async
        self.experimental_write_callbacks = experimental_write_callbacks
        self.experimental_skip_slot_variables = experimental_skip_slot_variables
        self.experimental_sharding_callback = experimental_sharding_callback


class LoadStatus:
    """What a restore has done so far. Each assertion raises AssertionError, or returns `self`."""

    def __init__(self, restore: Restore | None, walk: Callable[[], ObjectGraph]) -> None:
        self._maybe_restore, self._walk = restore, walk
        self._optional: Any = None

    @property
    def _restore(self) -> Restore:
        if self._maybe_restore is None:
            raise AssertionError("Nothing was restored, since the path of the checkpoint was None.")
        return self._maybe_restore

    def assert_existing_objects_matched(self) -> Self:
        """Every object that has values got them from the checkpoint, which may hold more."""
        restore, graph = self._restore, self._walk()
        missed = listing(
            graph.path(number) or "the root"
            for number, item in enumerate(graph.nodes)
            if has_values(item) and not restore.has_reached(item) and item is not self._optional
        )
        if missed:
            how = "" if isinstance(restore, ObjectRestore) else ", which goes by variables' names,"
            raise AssertionError(f"{restore.path}{how} gave no values to these objects: {missed}.")
        return self

    def assert_consumed(self) -> Self:
        """Every object got its values, and every value of an object graph went to an object."""
        self.assert_existing_objects_matched()
        if unused := listing(self._restore.unused):
            raise AssertionError(f"No object took these values of {self._restore.path}: {unused}.")
        return self

    def assert_nontrivial_match(self) -> Self:
        """Something besides the root was found in the checkpoint."""
        if not isinstance(self._restore, ObjectRestore):
            return self.assert_consumed()
        if len(self._restore.matched) <= 1:
            raise AssertionError(
                f"Only the root matches {self._restore.path}. Give the objects the names that they "
                "were saved under, which tf.train.list_variables shows."
            )
        return self

    def expect_partial(self) -> Self:
        """Log no warning about values that no object takes."""
        if self._maybe_restore:
            self._maybe_restore.expect_partial()
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        """Nothing is left to run: values are assigned as they are matched."""

    initialize_or_restore = run_restore_ops


def _text(path: Any) -> str:
    return os.fsdecode(path.numpy() if is_tensor(path) else path)


def _is_saved_model(path: str) -> bool:
    return any(gfile.exists(gfile.join(path, f"saved_model.{end}")) for end in ("pb", "pbtxt"))


def _node(name: str, value: Any) -> Trackable:
    if (node := as_trackable(value)) is None:
        raise ValueError(
            f"{name} must be trackable, as variables, modules and lists or dicts of them are, but "
            f"is {value!r:.80}. To save a number or an array, put it in a tf.Variable."
        )
    return node


class Checkpoint(AutoTrackable):
    """Saves and restores the objects that it is given, under the keywords that they are given by.

    The children of `root` are saved as if each had been given so.
    """

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        root = root() if isinstance(root, weakref.ref) else root
        vars(self)["_root"] = None if root is None else _node("root", root)
        inherited = {} if self._root is None else children_of(self._root)
        vars(self)["_save_counter"] = inherited.get("save_counter")
        for name, value in sorted(kwargs.items()):
            if inherited.get(name, node := _node(name, value)) is not node:
                raise ValueError(f"root has a child named {name!r}, so no keyword can be.")
            setattr(self, name, value)
        if self._root is not None:
            self.root = self._root

    _root: Trackable | None
    _save_counter: Variable | None

    @property
    def _top(self) -> Trackable:
        return self if self._root is None else self._root

    def _children(self, item: Any) -> dict[str, Trackable]:
        children = children_of(item)
        return children | children_of(self) | children if item is self._root else children

    @property
    def save_counter(self) -> Variable:
        """How many times `save` has been called. It is saved and restored with the rest."""
        if self._save_counter is None:
            with init_scope(), name_scope(""), context.distributing(None):
                counter = Variable(0, trainable=False, name="save_counter", dtype=dtypes.int64)
                vars(self)["_save_counter"] = self._track_trackable(counter, "save_counter")
                self._top._handle_deferred_dependencies("save_counter", counter)
        return vars(self)["_save_counter"]

    def write(self, file_prefix: Any, options: CheckpointOptions | None = None) -> Any:
        """Save under exactly this prefix, and give it back. It works in a `tf.function` too."""
        options = options or CheckpointOptions()
        graph = ObjectGraph(self._top, self._children, not options.experimental_skip_slot_variables)
        if executing_eagerly():
            graph.write(prefix := _text(file_prefix))
        else:
            path = convert_to_tensor(file_prefix if is_tensor(file_prefix) else _text(file_prefix))
            keys, tensors = zip(*graph.tensors())
            ops.SaveV2(path, list(keys), [""] * len(keys), list(tensors))
            prefix = identity(path)
        for callback in options.experimental_write_callbacks or ():
            callback(*[prefix][: len(inspect.signature(callback).parameters)])
        return prefix

    @contextlib.contextmanager
    def _counting(self) -> Iterator[int]:
        """Count a save, unless it fails."""
        if not executing_eagerly():
            raise NotImplementedError("save cannot be traced into a graph. Use write there.")
        count = int(self.save_counter.assign_add(1))
        try:
            yield count
        except BaseException:
            self.save_counter.assign_sub(1)
            raise

    def save(self, file_prefix: Any, options: CheckpointOptions | None = None) -> str:
        """Save as PREFIX-1, PREFIX-2 and so on, and note that in its folder as the latest."""
        with self._counting() as count:
            prefix: str = self.write(f"{_text(file_prefix)}-{count}", options)
            write_checkpoint_state(split_path(prefix)[0], [prefix])
        return prefix

    def read(self, save_path: Any, options: CheckpointOptions | None = None) -> LoadStatus:
        """Restore what `write` saved. An object that is added later is restored then."""
        slots = not (options and options.experimental_skip_slot_variables)

        def walk() -> ObjectGraph:
            return ObjectGraph(self._top, self._children, slots)

        if save_path is None:
            return LoadStatus(None, walk)
        if not executing_eagerly():
            raise NotImplementedError(
                "A Checkpoint restores at once, which cannot be traced into a graph. Restore "
                "before calling the tf.function: variables that it creates get their values then."
            )
        reader = CheckpointReader(path := _text(save_path))
        if reader.has_tensor(GRAPH_KEY):
            (matching := ObjectRestore(reader, path, slots)).start(self._top, self._children)
            return LoadStatus(matching, walk)
        (naming := Restore(reader, path)).by_name(walk().nodes)
        return LoadStatus(naming, walk)

    def restore(self, save_path: Any, options: CheckpointOptions | None = None) -> LoadStatus:
        """As `read`, but with `save_counter`. The path may also be a SavedModel's folder."""
        if save_path is not None and _is_saved_model(_text(save_path)):
            save_path = gfile.join(_text(save_path), "variables", "variables")
        status = self.read(save_path, options)
        counter = self.save_counter
        if not isinstance(status._maybe_restore, ObjectRestore):
            status._optional = counter
        return status

    def sync(self) -> None:
        """Wait for saves to end, as all have when their calls return."""
