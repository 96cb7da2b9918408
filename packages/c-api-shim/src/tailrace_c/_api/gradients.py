"""Adding the nodes of gradients to a graph."""

from __future__ import annotations

import itertools

import tailrace_graphs
import tailrace_tensors as tf
from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.graphs import Graph
from tailrace_c._bridge.arguments import Pointer
from tailrace_c._bridge.calls import api
from tailrace_graphs import extend

_NO_GRADIENT = None, -1


@api()
def TF_AddGradientsWithPrefix(
    graph: Graph, prefix: str | None, ys: Pointer, n: int, xs: Pointer, m: int, *rest: Pointer
) -> None:
    seeds, out = rest
    with graph.lock, graph.graph.as_default():
        if prefix is None:
            options = (f"gradients_{count}".removesuffix("_0") for count in itertools.count())
            prefix = next(itertools.filterfalse(graph.has_scope, options))
        elif graph.has_scope(prefix):
            raise InvalidArgumentError(f"the graph uses the prefix {prefix!r} already.")
        targets, sources = graph.own(ys.read(n)), graph.own(xs.read(m))
        given = graph.own(seeds.read(n)) if seeds.address else None
        reached = set(extend.needed(y.op for y in targets))
        for source in sources:
            if source.op not in reached:
                raise InvalidArgumentError(f"nothing to differentiate depends on {source.name!r}.")
        found = tailrace_graphs.gradients(targets, sources, given, prefix)
        with tf.name_scope(f"{prefix}/"):
            out.write(
                _NO_GRADIENT if g is None else graph.endpoint(tf.identity(tf.convert_to_tensor(g)))
                for g in found
            )


@api()
def TF_AddGradients(graph: Graph, *arguments: Pointer | int) -> None:
    TF_AddGradientsWithPrefix(graph, None, *arguments)  # type: ignore[arg-type]
