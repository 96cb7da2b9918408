"""Large matrices are stored by columns for compiled code, which must not change any product."""

import numpy as np
import pytest

import tailrace as tf
from tailrace_formats import make_tensor_proto


@pytest.mark.parametrize("rows", [1, 40])
def test_product_with_a_wide_weight(rows, mode):
    generator = np.random.default_rng(0)
    x, weight = (generator.integers(-3, 4, s).astype("f4") for s in [(rows, 1024), (1024, 1024)])
    graph_def = tf.compat.v1.GraphDef()
    float32 = {"type": tf.float32.as_datatype_enum}
    value = {"tensor": make_tensor_proto(weight)}
    graph_def.node.add(name="x", op="Placeholder", attr={"dtype": float32})
    graph_def.node.add(name="w", op="Const", attr={"dtype": float32, "value": value})
    graph_def.node.add(name="y", op="MatMul", input=["x", "w"], attr={"T": float32})
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(graph_def, name="")
        for _ in range(2):
            np.testing.assert_array_equal(session.run("y:0", {"x:0": x}), x @ weight)
