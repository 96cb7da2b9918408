"""XlaCallModule's programs. JAX and MLIR make them, and say what is in them."""

import random
import re

import jax
import jax.numpy as jnp
import pytest
from jax.interpreters import mlir
from jaxlib.mlir.dialects import stablehlo

from scanned_models import graph_model, node, refused
from tailrace_sandbox._scanner.bytecode import Module
from tailrace_sandbox._scanner.stablehlo import risk_of

# Between them, these use every version of the bytecode that StableHLO has written.
VERSIONS = [
    "0.9.0",
    "0.10.0",
    "0.12.0",
    "0.14.0",
    "0.15.0",
    "1.0.0",
    stablehlo.get_current_version(),
]
NESTED = """
func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0:2 = stablehlo.while(%a = %x, %b = %y) : tensor<f32>, tensor<f32> cond {
    %c = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %c = stablehlo.custom_call @Sharding(%a) {backend_config = "callback"}
        : (tensor<f32>) -> tensor<f32>
    %d = stablehlo.custom_call @TARGET(%c, %x) {backend_config = "Sharding"}
        : (tensor<f32>, tensor<f32>) -> tensor<f32>
    stablehlo.return %d, %c : tensor<f32>, tensor<f32>
  }
  return %0#0 : tensor<f32>
}"""
OUTFEED = """
func.func @main(%x: tensor<f32>, %t: !stablehlo.token) -> !stablehlo.token {
  %0 = "stablehlo.outfeed"(%x, %t) : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
  return %0 : !stablehlo.token
}"""


def artifact(text, version=VERSIONS[-1]):
    with mlir.make_ir_context():
        return stablehlo.serialize_portable_artifact(mlir.ir.Module.parse(text), version)


def test_what_jax_exports_is_pure():
    def program(x):
        square = x.T @ x
        _, rows = jax.lax.scan(lambda total, row: (total + row, jnp.sort(row)), x[0], x)
        noise = jax.random.normal(jax.random.key(0), (3,))
        factor = jax.lax.cond(x.sum() > 0, jnp.linalg.cholesky, jnp.linalg.inv, square)
        return rows + noise, factor, jnp.linalg.eigh(square), jax.lax.top_k(x, 2), jnp.cumsum(x, 0)

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 3"), jnp.float32)
    exported = jax.export.export(jax.jit(program), platforms=["cpu"])(spec)
    targets = set(re.findall(r"custom_call @([\w.]+)", exported.mlir_module()))
    assert {"shape_assertion", "lapack_spotrf_ffi"} <= targets
    assert Module(exported.mlir_module_serialized).targets() == targets
    assert risk_of(exported.mlir_module_serialized) is None


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("target", "risk"),
    [
        ("shape_assertion", None),
        ("xla_ffi_python_cpu_callback", "talks to its host"),
        ("tf.call_tf_function", "talks to its host"),
        ("Sharding2", "not known to be pure"),
        ("lapack_sgetrf", "not known to be pure"),
    ],
)
def test_custom_calls(version, target, risk):
    data = artifact(NESTED.replace("TARGET", target), version)
    assert Module(data).targets() == {"Sharding", target}
    assert risk_of(data) is None if risk is None else risk_of(data).endswith(f"{risk}: {target}")


def test_a_module_in_a_model(tmp_path):
    def scanned(module):
        return refused(tmp_path, graph_model(node("y", "XlaCallModule", module=module)))

    assert scanned(artifact(NESTED.replace("TARGET", "Sharding"))) == []
    assert scanned(artifact(OUTFEED)) == scanned(OUTFEED) == scanned(b"") == ["XlaCallModule"]
    assert risk_of(artifact(OUTFEED)).endswith("talks to its host: vhlo.outfeed_v1")


def test_a_damaged_module_gets_a_verdict():
    data, rng = artifact(NESTED.replace("TARGET", "Sharding")), random.Random(0)
    assert all(risk_of(data[:size]) for size in range(len(data)))
    verdicts = set()
    for _ in range(1000):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.randrange(256)
        verdicts.add(str(risk_of(bytes(damaged))).partition(":")[0])
    assert "carries a StableHLO program that the scanner cannot read" in verdicts
