"""Time import_graph_def and the first Session.run on synthetic graphs, one deep and one wide.

Time that grows linearly shows as a constant cost for each node. Every answer is checked.
"""

import argparse
import gc
import importlib
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

Node = tuple[str, str, list[str]]  # Name, op and inputs.
X = np.arange(1, 5, dtype=np.float32)  # Small integers, so that every sum is exact.


def chain(terms: int) -> Iterator[Node]:
    """x - (-x) - (-x) - ...: each difference waits for the one before."""
    yield "minus", "Neg", ["x"]
    total = "x"
    for i in range(terms - 1):
        yield f"sum{i}", "Sub", [total, "minus"]
        total = f"sum{i}"
    yield "y", "Identity", [total]


def wide(terms: int) -> Iterator[Node]:
    """The same sum as a balanced tree. Each leaf has its own constant, so that no two merge."""
    level = []
    for i in range(terms):
        yield f"floor{i}", "Const", []
        yield f"leaf{i}", "Maximum", ["x", f"floor{i}"]
        level.append(f"leaf{i}")
    for i in range(terms - 1):
        yield f"sum{i}", "AddV2", level[2 * i : 2 * i + 2]
        level.append(f"sum{i}")
    yield "y", "Identity", [level[-1]]


SHAPES = {chain: 1, wide: 3}  # Nodes for each term of the sum.


def graph_def(tf: ModuleType, nodes: Iterator[Node]) -> Any:
    graph, float32 = tf.compat.v1.GraphDef(), tf.float32.as_datatype_enum
    for name, op, inputs in [("x", "Placeholder", []), *nodes]:
        node = graph.node.add(name=name, op=op, input=inputs)
        node.attr["T" if inputs else "dtype"].type = float32
        if op == "Const":
            node.attr["value"].tensor.dtype = float32
            node.attr["value"].tensor.float_val.append(-len(graph.node))
    return graph


def load_and_run(tf: ModuleType, graph: Any, terms: int) -> float:
    gc.collect()
    start = time.perf_counter()
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.compat.v1.import_graph_def(graph, name="")
        y = session.run("y:0", {"x:0": X})
        seconds = time.perf_counter() - start
    np.testing.assert_array_equal(y, terms * X)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", default="tailrace", choices=["tailrace", "tensorflow"])
    parser.add_argument("--nodes", type=int, nargs="+", default=[5_000, 10_000, 20_000, 50_000])
    parser.add_argument("--repeats", type=int, default=3, help="the quickest one counts")
    options = parser.parse_args()
    tf = importlib.import_module(options.module)

    print(f"{options.module:10} {'nodes':>8} {'seconds':>9} {'us/node':>9}")
    for shape, nodes_per_term in SHAPES.items():
        load_and_run(tf, graph_def(tf, shape(10)), 10)  # Pays for the imports made on first use.
        for nodes in options.nodes:
            terms = nodes // nodes_per_term
            graph = graph_def(tf, shape(terms))
            seconds = min(load_and_run(tf, graph, terms) for _ in range(options.repeats))
            count = len(graph.node)
            row = f"{shape.__name__:10} {count:8} {seconds:9.3f} {seconds / count * 1e6:9.1f}"
            print(row, flush=True)


if __name__ == "__main__":
    main()
