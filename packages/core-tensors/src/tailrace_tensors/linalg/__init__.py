"""`tf.linalg`: products, factorizations, solvers and linear operators."""

# ruff: noqa: F403
from tailrace_tensors.linalg import (
    _factorizations,
    _functions,
    _matrices,
    _norms,
    _products,
    _solvers,
)
from tailrace_tensors.linalg._factorizations import *
from tailrace_tensors.linalg._functions import *
from tailrace_tensors.linalg._matrices import *
from tailrace_tensors.linalg._norms import *
from tailrace_tensors.linalg._operators import base, composites, convolutions, matrices
from tailrace_tensors.linalg._operators.base import *
from tailrace_tensors.linalg._operators.composites import *
from tailrace_tensors.linalg._operators.convolutions import *
from tailrace_tensors.linalg._operators.matrices import *
from tailrace_tensors.linalg._products import *
from tailrace_tensors.linalg._solvers import *
from tailrace_tensors.math import l2_normalize

__all__ = ["l2_normalize"]
__all__ += _factorizations.__all__
__all__ += _functions.__all__
__all__ += _matrices.__all__
__all__ += _norms.__all__
__all__ += base.__all__
__all__ += composites.__all__
__all__ += convolutions.__all__
__all__ += matrices.__all__
__all__ += _products.__all__
__all__ += _solvers.__all__
