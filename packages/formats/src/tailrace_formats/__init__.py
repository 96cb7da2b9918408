"""TensorFlow's bytes on disk: protocol buffers, op schemas, checkpoints and SavedModels."""

from tailrace_formats import dtypes, protos, schemas
from tailrace_formats._aligned import aligned_empty
from tailrace_formats._checkpoints.folders import (
    get_checkpoint_state,
    latest_checkpoint,
    write_checkpoint_state,
)
from tailrace_formats._checkpoints.reader import (
    CheckpointReader,
    list_variables,
    load_checkpoint,
    load_variable,
    preload_checkpoint,
)
from tailrace_formats._checkpoints.table import MAX_BLOCK_EXPANSION
from tailrace_formats._checkpoints.writer import (
    CheckpointEntry,
    merge_checkpoints,
    remove_checkpoint,
    write_checkpoint,
)
from tailrace_formats._meta_graphs import asset_paths, init_op_name, select_meta_graph
from tailrace_formats._model_files import (
    identify_model,
    read_graph_def,
    read_meta_graph,
    read_saved_model,
)
from tailrace_formats._paths import split_path
from tailrace_formats._reach import reachable_ops
from tailrace_formats._records import frame_record, read_records, split_records
from tailrace_formats._stripping import strip_debug_ops
from tailrace_formats._tensor_protos import (
    MAX_RANK,
    MAX_TENSOR_BYTES,
    Shape,
    make_ndarray,
    make_tensor_proto,
    shape_from_proto,
    shape_to_proto,
)
from tailrace_formats.dtypes import DType

__all__ = [
    "MAX_BLOCK_EXPANSION",
    "MAX_RANK",
    "MAX_TENSOR_BYTES",
    "CheckpointEntry",
    "CheckpointReader",
    "DType",
    "Shape",
    "aligned_empty",
    "asset_paths",
    "dtypes",
    "frame_record",
    "get_checkpoint_state",
    "identify_model",
    "init_op_name",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
    "make_ndarray",
    "make_tensor_proto",
    "merge_checkpoints",
    "preload_checkpoint",
    "protos",
    "reachable_ops",
    "read_graph_def",
    "read_meta_graph",
    "read_records",
    "read_saved_model",
    "remove_checkpoint",
    "schemas",
    "select_meta_graph",
    "shape_from_proto",
    "shape_to_proto",
    "split_path",
    "split_records",
    "strip_debug_ops",
    "write_checkpoint",
    "write_checkpoint_state",
]
