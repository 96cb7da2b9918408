"""What sibling packages build on: ops and who observes them, kernels, cells, staging into XLA.

This is the contract between tailrace's own packages, covered by their version ranges. Programs
should use the names in `tailrace_tensors` itself.
"""

from typing import TYPE_CHECKING

from tailrace_tensors import _ops as ops
from tailrace_tensors._context import Context, Record, Recorder, context
from tailrace_tensors._core.shapes import dimensions, size_of, static_value
from tailrace_tensors._dispatch import add_node
from tailrace_tensors._kernels.io.checkpoints import sharing_checkpoints
from tailrace_tensors._kernels.nn.chains import COMMUTATIVE, FOLLOWERS, HEADS, run_chain
from tailrace_tensors._kernels.nn.gates import gate_ops
from tailrace_tensors._runtime.backend import (
    accelerated,
    compile_mode,
    is_traced,
    jax,
    jnp,
    lax,
    to_host,
)
from tailrace_tensors._runtime.background import compile_in_foreground, wait_for_compiler
from tailrace_tensors._runtime.callbacks import Callback
from tailrace_tensors._runtime.checks import NotCompilable, check, collecting_checks
from tailrace_tensors._runtime.native import (
    LEAST_LAYER_ON_NUMPY,
    cpu_kernels,
    is_wide_weight,
    lay_out,
    layout_shape,
    offer_layout,
    offer_transpose,
)
from tailrace_tensors._runtime.ops import Op
from tailrace_tensors._runtime.registry import Effect, kernels
from tailrace_tensors._runtime.staging import (
    Call,
    Staged,
    Weights,
    flatten,
    unflatten,
)
from tailrace_tensors._runtime.state import Cell, Composite, Resources, locked
from tailrace_tensors._runtime.tiers import Records
from tailrace_tensors._tracking.base import (
    Trackable,
    TrackableFunction,
    no_automatic_dependency_tracking,
)
from tailrace_tensors._tracking.containers import (
    DictWrapper,
    ListWrapper,
    TupleWrapper,
    as_trackable,
)
from tailrace_tensors._tracking.objects import Asset, AutoTrackable, PythonState, TrackableResource
from tailrace_tensors._values.scopes import scoped
from tailrace_tensors._values.specs import CompositeTensor, ShapedSpec
from tailrace_tensors._values.tensors import Operand, SymbolicValue, TensorLike, unwrap, wrap
from tailrace_tensors._values.variables import cell_of, variable_of
from tailrace_tensors.nest import _open as open_nest

if TYPE_CHECKING:
    from tailrace_tensors._shapes.inference import infer
    from tailrace_tensors._shapes.partial import Partial
else:

    def __getattr__(name):
        """Import shape inference on first use: a model that is only run never needs it."""
        if name not in ("Partial", "infer"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from tailrace_tensors._shapes import inference

        return getattr(inference, name)


__all__ = [
    "COMMUTATIVE",
    "FOLLOWERS",
    "HEADS",
    "LEAST_LAYER_ON_NUMPY",
    "Asset",
    "AutoTrackable",
    "Call",
    "Callback",
    "Cell",
    "Composite",
    "CompositeTensor",
    "Context",
    "DictWrapper",
    "Effect",
    "ListWrapper",
    "NotCompilable",
    "Op",
    "Operand",
    "Partial",
    "PythonState",
    "Record",
    "Recorder",
    "Records",
    "Resources",
    "ShapedSpec",
    "Staged",
    "SymbolicValue",
    "TensorLike",
    "Trackable",
    "TrackableFunction",
    "TrackableResource",
    "TupleWrapper",
    "Weights",
    "accelerated",
    "add_node",
    "as_trackable",
    "cell_of",
    "check",
    "collecting_checks",
    "compile_in_foreground",
    "compile_mode",
    "context",
    "cpu_kernels",
    "dimensions",
    "flatten",
    "gate_ops",
    "infer",
    "is_traced",
    "is_wide_weight",
    "jax",
    "jnp",
    "kernels",
    "lax",
    "lay_out",
    "layout_shape",
    "locked",
    "no_automatic_dependency_tracking",
    "offer_layout",
    "offer_transpose",
    "open_nest",
    "ops",
    "run_chain",
    "scoped",
    "sharing_checkpoints",
    "size_of",
    "static_value",
    "to_host",
    "unflatten",
    "unwrap",
    "variable_of",
    "wait_for_compiler",
    "wrap",
]
