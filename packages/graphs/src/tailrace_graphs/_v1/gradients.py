"""`tf.gradients` and `tf.hessians`: the nodes that compute gradients, added to a graph."""

from __future__ import annotations

from typing import Any

import tailrace_tensors as tf
from tailrace_gradients import UnconnectedGradients
from tailrace_gradients.extend import dense, gradients_of
from tailrace_graphs._building.calls import backprop_graph
from tailrace_tensors.extend import context


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """The gradient of the sum of `ys` for each of `xs`. `stop_gradients` count as constants."""
    if context.graph is None:
        raise RuntimeError("tf.gradients works only in a graph. Eagerly, use tf.GradientTape.")

    def walk(targets: list[Any], seeds: list[Any], sources: list[Any]) -> list[Any]:
        graph = getattr(targets[0], "graph", context.graph) if targets else context.graph
        stops = [] if stop_gradients is None else _listed(stop_gradients)
        targets, sources, stops = ([graph.capture(x) for x in g] for g in (targets, sources, stops))
        return backprop_graph(targets, seeds, sources, stops)

    seeds = None if grad_ys is None else _listed(grad_ys)
    with tf.name_scope(name):
        return gradients_of(walk, _listed(ys), _listed(xs), seeds, unconnected_gradients)


def hessians(
    ys: Any,
    xs: Any,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    name: str = "hessians",
) -> list[Any]:
    """The second derivatives of the sum of `ys` for each of `xs`, in its shape twice over."""

    def hessian(x: Any, gradient: Any) -> Any:
        flat, shape = tf.reshape(dense(gradient), [-1]), tf.shape(x)

        def row(index: Any) -> Any:
            seed = tf.one_hot(index, tf.size(flat), dtype=flat.dtype)
            return dense(gradients(flat, x, seed, unconnected_gradients="zero")[0])

        rows = tf.map_fn(row, tf.range(tf.size(flat)), fn_output_signature=flat.dtype)
        return tf.reshape(rows, tf.concat([shape, shape], 0))

    return list(map(hessian, _listed(xs), gradients(ys, xs, name=name)))
