"""`tf.math`: elementwise functions, reductions, rankings and segments."""

# ruff: noqa: F403
from tailrace_tensors.math import _arithmetic, _ranking, _reductions, _segments, _sobol, _unary
from tailrace_tensors.math._arithmetic import *
from tailrace_tensors.math._ranking import *
from tailrace_tensors.math._reductions import *
from tailrace_tensors.math._segments import *
from tailrace_tensors.math._sobol import *
from tailrace_tensors.math._unary import *
from tailrace_tensors.math.special import bessel_i0, bessel_i0e, bessel_i1, bessel_i1e

__all__ = ["bessel_i0", "bessel_i0e", "bessel_i1", "bessel_i1e"]
__all__ += _arithmetic.__all__
__all__ += _ranking.__all__
__all__ += _reductions.__all__
__all__ += _segments.__all__
__all__ += _sobol.__all__
__all__ += _unary.__all__
