"""The names that TensorFlow keeps private, but that Keras uses. None of them is promised.

They exist only once tailrace has been imported as `tensorflow`.
"""

from __future__ import annotations

import copyreg
import functools
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import tailrace as tf
from tailrace_graphs.extend import scratch_graph
from tailrace_tensors import extend

_VERSION = "2.21.0"  # Programs test it, and this is the TensorFlow whose answers tailrace gives.
_SPECS = ("RaggedTensorSpec", "SparseTensorSpec", "TensorSpec", "OptionalSpec")


def _smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: Any = None) -> Any:
    known = tf.get_static_value(pred)
    return tf.cond(pred, true_fn, false_fn) if known is None else (true_fn if known else false_fn)()


def _maybe_merge_call(fn: Callable[..., Any], strategy: Any, *args: Any, **kwargs: Any) -> Any:
    return fn(strategy, *args, **kwargs)


def _dynamic_update_slice(x: Any, update: Any, indices: Any) -> Any:
    """As in XLA, a start from which the update would not fit is moved back."""
    x, update = tf.convert_to_tensor(x), tf.convert_to_tensor(update)
    size = tf.shape(update)
    start = tf.clip_by_value(tf.cast(tf.stack(indices), tf.int32), 0, tf.shape(x) - size)
    return extend.ops.TensorStridedSliceUpdate(x, start, start + size, tf.ones_like(size), update)


def _to_matrix(indices: Any, values: Any, dense_shape: Any) -> Any:
    """A product of two sparse tensors goes through dense ones."""
    return tf.scatter_nd(indices, values, dense_shape)


def _batch_size(dataset: Any) -> Any:
    """What `batch` was given, if it made this dataset."""
    if not type(dataset).__name__.endswith("BatchDataset"):
        raise AttributeError("_batch_size")
    return tf.convert_to_tensor(dataset._recipe.args[2], tf.int64)


def _spec_name(cls: type) -> str:
    if cls.__name__ not in _SPECS:
        raise ValueError(f"A {cls.__name__} has no registered name.")
    return f"tf.{cls.__name__}"


class _IsEager(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, tf.Tensor) and not tf.is_symbolic_tensor(value)


class _ForeignTensor(extend.TensorLike):
    """The base of Keras's variables, for which `tf.is_tensor` holds."""

    is_tensor_like = True


class _Class(NamedTuple):
    """Keras knows these by their names and their modules', so that it need not import them."""

    module: str
    name: str
    path: str


_CLASSES = [
    _Class("python.framework.tensor", "Tensor", "Tensor"),
    _Class("python.framework.sparse_tensor", "SparseTensor", "SparseTensor"),
    _Class("python.ops.ragged.ragged_tensor", "RaggedTensor", "RaggedTensor"),
    _Class("python.data.ops.dataset_ops", "DatasetV2", "data.Dataset"),
    _Class("python.distribute.input_lib", "DistributedDataset", "distribute.DistributedDataset"),
]


def _public(path: str) -> Any:
    return functools.reduce(getattr, path.split("."), tf)


def _blank(path: str) -> Any:
    """Pickles name this function, so it has to stay here."""
    return object.__new__(_public(path))


def _reduced(path: str, value: Any) -> tuple[Any, ...]:
    """A pickle that named a class by TensorFlow's module would load only under that name."""
    make, arguments, *state = value.__reduce_ex__(2)
    return (_blank, (path,), *state) if arguments == (type(value),) else (make, arguments, *state)


@functools.cache
def _modules() -> dict[str, dict[str, Any]]:
    tracking = ("AutoTrackable", "Trackable", "no_automatic_dependency_tracking")
    return {
        **{row.module: {row.name: _public(row.path)} for row in _CLASSES},
        "__internal__": {
            "CompositeTensor": extend.CompositeTensor,
            "EagerTensor": _IsEager("EagerTensor", (), {}),
            "FuncGraph": scratch_graph,
        },
        "__internal__.distribute": {"strategy_supports_no_merge_call": lambda: True},
        "__internal__.distribute.interim": {"maybe_merge_call": _maybe_merge_call},
        "__internal__.smart_cond": {"smart_cond": _smart_cond},
        "__internal__.tracking": {name: getattr(extend, name) for name in tracking},
        "__internal__.types": {"Tensor": _ForeignTensor},
        "compiler.tf2xla.python.xla": {"dynamic_update_slice": _dynamic_update_slice},
        "experimental.dtensor": {},  # Keras imports it, but uses it only for its own meshes.
        # Ops finish before they return, and the caches of compiled code are bounded.
        "python.eager.context": {
            "async_wait": lambda: None,
            "context": lambda: SimpleNamespace(clear_kernel_cache=lambda: None),
        },
        "python.framework.config": {"is_op_determinism_enabled": lambda: False},
        "python.framework.tensor_util": {"is_tf_type": tf.is_tensor},
        "python.framework.type_spec_registry": {
            "get_name": _spec_name,
            "lookup": {f"tf.{name}": _public(name) for name in _SPECS}.__getitem__,
        },
        "python.ops.linalg.sparse.sparse_csr_matrix_ops": {
            "csr_sparse_matrix_to_sparse_tensor": lambda x, dtype: tf.sparse.from_dense(x),
            "sparse_matrix_sparse_mat_mul": lambda a, b, dtype: tf.matmul(a, b),
            "sparse_tensor_to_csr_sparse_matrix": _to_matrix,
        },
        "python.ops.math_ops": {"is_nan": tf.math.is_nan},
        "python.trackable.data_structures": {
            "ListWrapper": extend.ListWrapper,
            "_DictWrapper": extend.DictWrapper,
        },
    }


@functools.cache
def module(path: str) -> ModuleType | None:
    """The private module with this path within `tensorflow`, with those within it, or None."""
    prefix = f"{path}."
    within = {x.removeprefix(prefix).partition(".")[0] for x in _modules() if x.startswith(prefix)}
    if path == "experimental" or not (within or path in _modules()):
        return None
    made = ModuleType(f"tensorflow.{path}")
    vars(made).update(_modules().get(path, {}), __path__=[])
    vars(made).update({name: module(prefix + name) for name in within})
    return made


@functools.cache
def install() -> None:
    """Give `tailrace`, and some of its classes, the private members that Keras looks for."""
    vars(sys.modules["tailrace"]).update(__version__=_VERSION, __internal__=module("__internal__"))
    vars(tf.experimental)["dtensor"] = module("experimental.dtensor")
    for row in _CLASSES:
        copyreg.pickle(cls := _public(row.path), functools.partial(_reduced, row.path))
        cls.__module__, cls.__name__, cls.__qualname__ = f"tensorflow.{row.module}", *[row.name] * 2
    members = {
        "Variable._shared_name": property(lambda self: self.name.removesuffix(":0")),
        "Variable._unique_id": property(lambda self: f"{self.name}_{extend.cell_of(self).serial}"),
        "data.Dataset._batch_size": property(_batch_size),
        "experimental.Optional._element_spec": property(
            lambda self: self._spec, lambda self, spec: setattr(self, "_spec", spec)
        ),
    }
    for path, member in members.items():
        owner, _, name = path.rpartition(".")
        setattr(_public(owner), name, member)
