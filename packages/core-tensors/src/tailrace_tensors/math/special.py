"""`tf.math.special`: Bessel functions, and functions that integrals define."""

from tailrace_tensors._factories import adopt, unary

__all__ = [
    "bessel_i0", "bessel_i0e", "bessel_i1", "bessel_i1e", "bessel_j0", "bessel_j1", "bessel_k0",
    "bessel_k0e", "bessel_k1", "bessel_k1e", "bessel_y0", "bessel_y1", "dawsn", "expint",
    "fresnel_cos", "fresnel_sin", "spence",
]  # fmt: skip

bessel_i0 = unary("BesselI0", "The modified Bessel function of the first kind, order 0.")
bessel_i0e = unary("BesselI0e", "`bessel_i0(x) * exp(-abs(x))`, which does not overflow.")
bessel_i1 = unary("BesselI1", "The modified Bessel function of the first kind, order 1.")
bessel_i1e = unary("BesselI1e", "`bessel_i1(x) * exp(-abs(x))`, which does not overflow.")
bessel_j0 = unary("BesselJ0", "The Bessel function of the first kind, order 0.")
bessel_j1 = unary("BesselJ1", "The Bessel function of the first kind, order 1.")
bessel_k0 = unary("BesselK0", "The modified Bessel function of the second kind, order 0.")
bessel_k0e = unary("BesselK0e", "`bessel_k0(x) * exp(x)`, which does not underflow.")
bessel_k1 = unary("BesselK1", "The modified Bessel function of the second kind, order 1.")
bessel_k1e = unary("BesselK1e", "`bessel_k1(x) * exp(x)`, which does not underflow.")
bessel_y0 = unary("BesselY0", "The Bessel function of the second kind, order 0.")
bessel_y1 = unary("BesselY1", "The Bessel function of the second kind, order 1.")
dawsn = unary("Dawsn", "Dawson's integral.")
expint = unary("Expint", "The exponential integral, Ei.")
fresnel_cos = unary("FresnelCos", "The integral of `cos(pi * t**2 / 2)` from 0 to `x`.")
fresnel_sin = unary("FresnelSin", "The integral of `sin(pi * t**2 / 2)` from 0 to `x`.")
spence = unary("Spence", "The integral of `log(t) / (1 - t)` from 1 to `x`.")

adopt(globals())
