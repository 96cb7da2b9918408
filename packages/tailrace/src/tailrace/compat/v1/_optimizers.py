"""The commonest of TF1's optimizers. Each is one op, its settings and its slots."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tailrace as tf
from tailrace.compat.v1._lookup import at
from tailrace_graphs import gradients, trainable_variables
from tailrace_tensors.extend import context, ops


def _like(variable: Any, *settings: Any) -> list[Any]:
    """Numbers, tensors or functions that give them, in a variable's dtype."""
    values = (x() if callable(x) else x for x in settings)
    return [
        tf.cast(tf.convert_to_tensor(x, dtype_hint=variable.dtype), variable.dtype) for x in values
    ]


def _rows(gradient: Any) -> tuple[Any, Any]:
    """The sum for each distinct index of some slices, and those indices."""
    indices, places = tf.unique(gradient.indices)
    return tf.math.unsorted_segment_sum(gradient.values, places, tf.size(indices)), indices


@at("train.Optimizer")
class Optimizer:
    """What changes variables against their gradients."""

    def __init__(self, use_locking: bool, name: str) -> None:
        self._name = name
        self._state: dict[Any, Any] = {}

    def get_name(self) -> str:
        """Its name, which its variables have in theirs."""
        return self._name

    def variables(self) -> list[Any]:
        """The variables that it has made."""
        return list(self._state.values())

    def get_slot(self, var: Any, name: str) -> Any:
        """What it keeps under a name for a variable, or None."""
        return self._state.get((var.ref(), name))

    def _kept(self, key: Any, name: str, value: Any) -> Any:
        if key not in self._state:
            with tf.init_scope(), tf.control_dependencies(None), tf.name_scope(""):
                self._state[key] = tf.Variable(value(), trainable=False, name=name)
        return self._state[key]

    def _slot(self, var: Any, slot: str, value: float = 0.0) -> Any:
        name = f"{var.name.partition(':')[0]}/{self._name}"
        fill = lambda: tf.fill(var.shape, *_like(var, value))  # noqa: E731
        return self._kept((var.ref(), slot), name, fill).handle

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _apply_dense.")

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._apply_dense(tf.convert_to_tensor(grad), var)

    def _finish(self) -> list[Any]:
        """The updates that follow those of the variables."""
        return []

    def compute_gradients(self, loss: Any, var_list: Any = None, **_: Any) -> list[tuple[Any, Any]]:
        """Each gradient with its variable. Eagerly, `loss` is a function that computes it."""
        if not callable(loss):
            variables = list(trainable_variables() if var_list is None else var_list)
            return list(zip(gradients(loss, variables), variables))
        with tf.GradientTape() as tape:
            tape.watch(list(var_list or ()))
            value = loss()
        variables = list(tape.watched_variables() if var_list is None else var_list)
        return list(zip(tape.gradient(value, variables), variables))

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        """Take a step, and count it. In a graph, this gives the operation that does so."""
        if not (pairs := [(grad, var) for grad, var in grads_and_vars if grad is not None]):
            raise ValueError("No variable has a gradient. Does the loss depend on them?")
        if any(getattr(var, "_distribute_strategy", None) for _, var in pairs):
            if context.replica_id() is None:
                raise RuntimeError(
                    "Gradients of distributed variables are applied in Strategy.run."
                )
            replica: Any = tf.distribute.get_replica_context()
            totals = replica.all_reduce("SUM", [grad for grad, _ in pairs])
            pairs = [(total, var) for total, (_, var) in zip(totals, pairs)]
        slices = tf.IndexedSlices
        # A TF1 graph keeps no order, and every gradient must be of the values before the step.
        with tf.control_dependencies([g.values if isinstance(g, slices) else g for g, _ in pairs]):
            updates = [
                (self._apply_sparse if isinstance(grad, slices) else self._apply_dense)(grad, var)
                for grad, var in pairs
            ]
        with tf.control_dependencies(updates):
            updates += [
                var.assign(var.constraint(var)) for _, var in pairs if getattr(var, "constraint", 0)
            ]
            updates += self._finish() + ([] if global_step is None else [global_step.assign_add(1)])
        return None if tf.executing_eagerly() else tf.group(updates, name=name or self._name)

    def minimize(
        self, loss: Any, global_step: Any = None, var_list: Any = None, *, name: str | None = None
    ) -> Any:
        """`compute_gradients`, and then `apply_gradients`."""
        return self.apply_gradients(self.compute_gradients(loss, var_list), global_step, name)


@at("train.GradientDescentOptimizer")
class GradientDescentOptimizer(Optimizer):
    """Steps against the gradient."""

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._rate = learning_rate

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return ops.ResourceApplyGradientDescent(var.handle, *_like(var, self._rate), grad)


@at("train.MomentumOptimizer")
class MomentumOptimizer(Optimizer):
    """Steps against a decaying sum of the gradients."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._settings, self._nesterov = (learning_rate, momentum), use_nesterov

    def _apply(self, op: Any, var: Any, *grad: Any) -> Any:
        (rate, momentum), total = _like(var, *self._settings), self._slot(var, "momentum")
        return op(var.handle, total, rate, *grad, momentum, use_nesterov=self._nesterov)

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return self._apply(ops.ResourceApplyMomentum, var, grad)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._apply(ops.ResourceSparseApplyMomentum, var, *_rows(grad))


@at("train.AdagradOptimizer")
class AdagradOptimizer(Optimizer):
    """Divides each step by the root of the sum of the squared gradients."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        super().__init__(use_locking, name)
        self._rate, self._first = learning_rate, initial_accumulator_value

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        total = self._slot(var, "accumulator", self._first)
        return ops.ResourceApplyAdagrad(var.handle, total, *_like(var, self._rate), grad)


@at("train.AdamOptimizer")
class AdamOptimizer(Optimizer):
    """Steps by the gradients' running mean, over the root of their squares' running mean."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-08,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._rate, self._betas, self._epsilon = learning_rate, (beta1, beta2), epsilon

    def _powers(self) -> list[Any]:
        return [
            self._kept(n, f"beta{n}_power", beta if callable(beta) else lambda beta=beta: beta)
            for n, beta in enumerate(self._betas, 1)
        ]

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        settings = _like(var, *self._powers(), self._rate, *self._betas, self._epsilon)
        slots = self._slot(var, "m"), self._slot(var, "v")
        return ops.ResourceApplyAdam(var.handle, *slots, *settings, grad)

    def _finish(self) -> list[Any]:
        return [x.assign(x * _like(x, beta)[0]) for x, beta in zip(self._powers(), self._betas)]
