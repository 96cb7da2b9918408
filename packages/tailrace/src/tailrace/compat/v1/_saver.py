"""`train.Saver`: a TF1 graph's checkpoints, whose keys are the names of its variables."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import tailrace as tf
from tailrace.compat.v1._lookup import at
from tailrace_filesystems import write_bytes
from tailrace_formats import protos, remove_checkpoint, split_path, write_checkpoint_state
from tailrace_graphs import assign, global_variables, placeholder_with_default
from tailrace_tensors.extend import ops


def _described(variable: Any) -> bytes:
    return protos.VariableDef(
        variable_name=variable.name,
        initializer_name=variable.initializer.name,
        snapshot_name=variable._as_graph_element().name,
        is_resource=variable.handle.dtype is tf.resource,
        trainable=variable.trainable,
    ).SerializeToString()


@at("train.Saver")
class Saver:
    """Saves and restores some variables, by default all: a list, or a dict by key."""

    def __init__(
        self, var_list: Any = None, *, max_to_keep: int | None = 5, name: Any = None
    ) -> None:
        if tf.executing_eagerly():
            raise RuntimeError("A Saver works only in a graph. Eagerly, use tf.train.Checkpoint.")
        variables = global_variables() if var_list is None else var_list
        if not isinstance(variables, Mapping):
            variables = {variable.op.name: variable for variable in variables}
        if not variables:
            raise ValueError("There are no variables to save.")
        with tf.name_scope(name or "save"), tf.control_dependencies(None):
            path = placeholder_with_default("model", [], "filename")
            place = path, list(variables), [""] * len(variables)
            values = [tf.convert_to_tensor(variable) for variable in variables.values()]
            with tf.control_dependencies([ops.SaveV2(*place, values)]):
                saved = tf.identity(path)
            stored = ops.RestoreV2(*place, dtypes=[value.dtype for value in values])
            checked = map(tf.ensure_shape, stored, [x.shape for x in variables.values()])
            restored = tf.group(list(map(assign, variables.values(), checked)))
        self._graph = path.graph
        self.last_checkpoints: list[str] = []
        self.saver_def = protos.SaverDef(
            filename_tensor_name=path.name,
            save_tensor_name=saved.name,
            restore_op_name=restored.name,
            max_to_keep=max_to_keep,
            version="V2",
        )

    def save(
        self,
        sess: Any,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
    ) -> str:
        """Write a checkpoint, delete those past `max_to_keep`, and give the new one's prefix."""
        prefix, nodes = os.fsdecode(save_path), self.saver_def
        if global_step is not None:
            prefix += f"-{int(sess.run(global_step) if tf.is_tensor(global_step) else global_step)}"
        sess.run(nodes.save_tensor_name, {nodes.filename_tensor_name: prefix})
        if write_meta_graph:
            self.export_meta_graph(f"{prefix}.{meta_graph_suffix}")
        if write_state:
            prefixes = [*(x for x in self.last_checkpoints if x != prefix), prefix]
            self.last_checkpoints = kept = prefixes[-nodes.max_to_keep :]
            write_checkpoint_state(split_path(prefix)[0], kept, latest_filename=latest_filename)
            for old in prefixes[: -len(kept)]:
                remove_checkpoint(old)
                if tf.io.gfile.exists(meta := f"{old}.{meta_graph_suffix}"):
                    tf.io.gfile.remove(meta)
        return prefix

    def restore(self, sess: Any, save_path: Any) -> None:
        """Give the session's variables the values in the checkpoint with this prefix."""
        if save_path is None:
            raise ValueError("There is no checkpoint to restore: save_path is None.")
        nodes = self.saver_def
        sess.run(nodes.restore_op_name, {nodes.filename_tensor_name: os.fsdecode(save_path)})

    def export_meta_graph(self, filename: Any = None) -> Any:
        """The graph with this saver, and its collections of variables and of nodes."""
        proto = protos.MetaGraphDef(graph_def=self._graph.as_graph_def(), saver_def=self.saver_def)
        for key in self._graph.get_all_collection_keys():
            items = self._graph.get_collection(key)
            if all(hasattr(item, "trainable") for item in items):
                proto.collection_def[key].bytes_list.value.extend(map(_described, items))
            elif all(isinstance(item, (tf.Tensor, tf.Operation)) for item in items):
                proto.collection_def[key].node_list.value.extend(item.name for item in items)
        if filename is not None:
            write_bytes(filename, protos.serialize(proto))
        return proto
