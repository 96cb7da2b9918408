"""Elementary functions of one tensor, the ops that give their gradients, and casts."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.common import conj, slopes
from tailrace_tensors.extend import ops

slopes(
    {
        "Abs": lambda x, y: ops.Sign(x),
        "Acos": lambda x, y: -1 / ops.Sqrt(1 - x * x),
        "Acosh": lambda x, y: 1 / ops.Sinh(y),
        "Asin": lambda x, y: 1 / ops.Sqrt(1 - x * x),
        "Asinh": lambda x, y: 1 / ops.Cosh(y),
        "Atan": lambda x, y: 1 / (1 + x * x),
        "Atanh": lambda x, y: 1 / (1 - x * x),
        "Cos": lambda x, y: -ops.Sin(x),
        "Cosh": lambda x, y: ops.Sinh(x),
        "Exp": lambda x, y: y,
        "Expm1": lambda x, y: ops.Exp(x),
        "Log": lambda x, y: ops.Reciprocal(x),
        "Log1p": lambda x, y: ops.Reciprocal(1 + x),
        "Sin": lambda x, y: ops.Cos(x),
        "Sinh": lambda x, y: ops.Cosh(x),
        "Square": lambda x, y: x * 2,
        "Tan": lambda x, y: ops.Square(1 / ops.Cos(x)),
    }
)
not_differentiable("Ceil Floor Rint Round")
gradient("Conj")(lambda g, x: conj(g))
gradient("Neg")(lambda g, x: -g)
gradient("Sign")(lambda g, x: ops.ZerosLike(x))

# These have an op for their gradient. Only the last two leave it to us to conjugate.
gradient("Reciprocal", "Inv")(lambda g, x, *, out: ops.ReciprocalGrad(out, g))
gradient("Rsqrt")(lambda g, x, *, out: ops.RsqrtGrad(out, g))
gradient("Sqrt")(lambda g, x, *, out: ops.SqrtGrad(out, g))
gradient("Sigmoid")(lambda g, x, *, out: ops.SigmoidGrad(conj(out), g))
gradient("Tanh")(lambda g, x, *, out: ops.TanhGrad(conj(out), g))


@gradient("ReciprocalGrad", "InvGrad")
def reciprocal_grad(g: Any, y: Any, dy: Any) -> Any:
    return lambda: -2 * conj(g * y) * dy, lambda: ops.ReciprocalGrad(conj(y), g)


@gradient("RsqrtGrad")
def rsqrt_grad(g: Any, y: Any, dy: Any) -> Any:
    return lambda: -1.5 * conj(g * y * y) * dy, lambda: ops.RsqrtGrad(conj(y), g)


@gradient("SqrtGrad")
def sqrt_grad(g: Any, y: Any, dy: Any, *, out: Any) -> Any:
    return lambda: -conj(g / y) * out, lambda: 0.5 * (g / y)


@gradient("SigmoidGrad")
def sigmoid_grad(g: Any, y: Any, dy: Any) -> Any:
    return lambda: g * conj(dy * (1 - 2 * y)), lambda: ops.SigmoidGrad(conj(y), g)


@gradient("TanhGrad")
def tanh_grad(g: Any, y: Any, dy: Any) -> Any:
    return lambda: -2 * g * conj(dy * y), lambda: ops.TanhGrad(conj(y), g)


@gradient("Cast")
def cast(g: Any, x: Any) -> Any:
    """The floats of 8 bits and fewer pass no gradient."""
    return ops.Cast(g, DstT=x.dtype) if min(g.dtype.size, x.dtype.size) > 1 else None


def _complex(real: Any, imag: Any, like: Any) -> Any:
    return ops.Complex(real, imag, Tout=like.dtype)


gradient("Real")(lambda g, z: _complex(g, 0, z))
gradient("Imag")(lambda g, z: _complex(0, g, z))
gradient("Angle")(lambda g, z: _complex(0, g, z) / conj(z))
gradient("ComplexAbs")(
    lambda g, z, *, out: ops.DivNoNan(_complex(g, 0, z) * z, _complex(out, 0, z))
)
