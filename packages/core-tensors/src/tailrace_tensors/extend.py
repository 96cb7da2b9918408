"""What sibling packages build on: ops and who observes them, kernels, cells, staging into XLA.

This is the contract between tailrace's own packages, covered by their version ranges. Programs
should use the names in `tailrace_tensors` itself.
"""

import importlib
from typing import TYPE_CHECKING

from tailrace_tensors import _ops as ops
from tailrace_tensors._context import Context, Record, Recorder, context
from tailrace_tensors._core.python_calls import as_op_errors
from tailrace_tensors._core.shapes import dimensions, size_of, static_value
from tailrace_tensors._dispatch import add_node, run_once
from tailrace_tensors._kernels.io.checkpoints import sharing_checkpoints
from tailrace_tensors._kernels.nn.chains import COMMUTATIVE, FOLLOWERS, HEADS, run_chain
from tailrace_tensors._kernels.nn.gates import gate_ops
from tailrace_tensors._kernels.random.distributions import REPEATABLE, repeated_draws
from tailrace_tensors._runtime.backend import (
    accelerated,
    compile_mode,
    hook,
    is_traced,
    jax,
    jnp,
    lax,
    to_host,
)
from tailrace_tensors._runtime.background import compile_in_foreground, wait_for_compiler
from tailrace_tensors._runtime.callbacks import Callback
from tailrace_tensors._runtime.checks import NotCompilable, check, collecting_checks, require
from tailrace_tensors._runtime.meshes import REPLICAS, Mesh, agreed, lowest, sum_of_replicas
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
from tailrace_tensors._runtime.registry import Effect, host_kernel, kernels, resource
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
from tailrace_tensors._values.specs import CompositeTensor, NoneTensorSpec, ShapedSpec
from tailrace_tensors._values.tensors import Operand, SymbolicValue, TensorLike, unwrap, wrap
from tailrace_tensors._values.variables import cell_of, variable_of
from tailrace_tensors.nest import _open as open_nest

if TYPE_CHECKING:
    from tailrace_tensors._kernels.parsing.numbers import parse_numbers
    from tailrace_tensors._kernels.ragged.variants import Ragged
    from tailrace_tensors._kernels.random.philox import blocks
    from tailrace_tensors._kernels.sparse.serializing import Boxed
    from tailrace_tensors._kernels.state.lists import Optional
    from tailrace_tensors._runtime.spmd import Spmd
    from tailrace_tensors._runtime.workers import Workers, join_workers
    from tailrace_tensors._shapes.inference import infer
    from tailrace_tensors._shapes.partial import Partial
    from tailrace_tensors.config._devices import jax_device
    from tailrace_tensors.random._seeds import seed_attributes
else:
    _ON_FIRST_USE = {
        "Boxed": "_kernels.sparse.serializing",
        "Optional": "_kernels.state.lists",
        "Partial": "_shapes.inference",
        "Ragged": "_kernels.ragged.variants",
        "Spmd": "_runtime.spmd",
        "Workers": "_runtime.workers",
        "blocks": "_kernels.random.philox",
        "infer": "_shapes.inference",
        "jax_device": "config._devices",
        "join_workers": "_runtime.workers",
        "parse_numbers": "_kernels.parsing.numbers",
        "seed_attributes": "random._seeds",
    }

    def __getattr__(name):
        """Import these late: a model that is only run never needs shape inference, for one."""
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(f"tailrace_tensors.{_ON_FIRST_USE[name]}")
        return globals().setdefault(name, getattr(module, name))


__all__ = [
    "COMMUTATIVE",
    "FOLLOWERS",
    "HEADS",
    "LEAST_LAYER_ON_NUMPY",
    "REPEATABLE",
    "REPLICAS",
    "Asset",
    "AutoTrackable",
    "Boxed",
    "Call",
    "Callback",
    "Cell",
    "Composite",
    "CompositeTensor",
    "Context",
    "DictWrapper",
    "Effect",
    "ListWrapper",
    "Mesh",
    "NoneTensorSpec",
    "NotCompilable",
    "Op",
    "Operand",
    "Optional",
    "Partial",
    "PythonState",
    "Ragged",
    "Record",
    "Recorder",
    "Records",
    "Resources",
    "ShapedSpec",
    "Spmd",
    "Staged",
    "SymbolicValue",
    "TensorLike",
    "Trackable",
    "TrackableFunction",
    "TrackableResource",
    "TupleWrapper",
    "Weights",
    "Workers",
    "accelerated",
    "add_node",
    "agreed",
    "as_op_errors",
    "as_trackable",
    "blocks",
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
    "hook",
    "host_kernel",
    "infer",
    "is_traced",
    "is_wide_weight",
    "jax",
    "jax_device",
    "jnp",
    "join_workers",
    "kernels",
    "lax",
    "lay_out",
    "layout_shape",
    "locked",
    "lowest",
    "no_automatic_dependency_tracking",
    "offer_layout",
    "offer_transpose",
    "open_nest",
    "ops",
    "parse_numbers",
    "repeated_draws",
    "require",
    "resource",
    "run_chain",
    "run_once",
    "scoped",
    "seed_attributes",
    "sharing_checkpoints",
    "size_of",
    "static_value",
    "sum_of_replicas",
    "to_host",
    "unflatten",
    "unwrap",
    "variable_of",
    "wait_for_compiler",
    "wrap",
]
