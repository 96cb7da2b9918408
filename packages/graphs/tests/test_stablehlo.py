"""XlaCallModule, on modules that JAX exports here, against the same sums in NumPy."""

import jax
import numpy as np
import pytest

import tailrace as tf
from graph_defs import const, node, placeholder, session_of
from op_cases import rand

WEIGHTS = rand(3, 2)


def session_with(platforms=("cpu",), damage=lambda module: module):
    def model(x, unused, weights):
        return jax.numpy.tanh(x @ weights), x.mean(0)

    shapes = jax.export.symbolic_shape("batch, 3"), WEIGHTS.shape, WEIGHTS.shape
    specs = [jax.ShapeDtypeStruct(shape, "float32") for shape in shapes]
    exported = jax.export.export(jax.jit(model, keep_unused=True), platforms=platforms)(*specs)
    attrs = {
        "module": damage(exported.mlir_module_serialized).decode(errors="surrogateescape"),
        "version": exported.calling_convention_version,
        "platforms": [platform.upper() for platform in platforms],
        "Tin": [tf.float32] * 3,
        "Tout": [tf.float32] * 2,
        "Sout": [None] * 2,
    }
    call = node("y", "XlaCallModule", "x", "w", "w", **attrs)
    return session_of([placeholder(), const("w", WEIGHTS), call])


@pytest.mark.parametrize("platforms", [("cpu",), ("tpu", "cpu", "cuda"), ("tpu",)])
def test_any_batch_and_platform(platforms, mode):
    session = session_with(platforms)
    for x in (rand(1, 3), rand(4, 3), rand(4, 3, salt=1)):
        product, mean = session.run(["y:0", "y:1"], {"x:0": x})
        np.testing.assert_allclose(product, np.tanh(x @ WEIGHTS), atol=1e-5)
        np.testing.assert_allclose(mean, x.mean(0), atol=1e-5)


@pytest.mark.parametrize("shape", [(2, 4), (3,), (0, 3)])
def test_wrong_shapes(shape, mode):
    with pytest.raises(tf.errors.InvalidArgumentError, match="cannot take inputs of shapes"):
        session_with().run("y:0", {"x:0": rand(*shape)})


def test_a_truncated_module(mode):
    with pytest.raises(tf.errors.InvalidArgumentError, match="XlaCallModule"):
        session_with(damage=lambda module: module[:200]).run("y:0", {"x:0": rand(1, 3)})
