"""`tf.nn`: the layers' arithmetic, and losses."""

# ruff: noqa: F403
from tailrace_tensors.nn import (
    _activations,
    _convolution,
    _ctc,
    _dropout,
    _embeddings,
    _losses,
    _normalization,
    _pooling,
    _sampled,
    _windows,
)
from tailrace_tensors.nn._activations import *
from tailrace_tensors.nn._convolution import *
from tailrace_tensors.nn._ctc import *
from tailrace_tensors.nn._dropout import *
from tailrace_tensors.nn._embeddings import *
from tailrace_tensors.nn._losses import *
from tailrace_tensors.nn._normalization import *
from tailrace_tensors.nn._pooling import *
from tailrace_tensors.nn._sampled import *
from tailrace_tensors.nn._windows import *

__all__: list[str] = []
__all__ += _activations.__all__
__all__ += _convolution.__all__
__all__ += _ctc.__all__
__all__ += _dropout.__all__
__all__ += _embeddings.__all__
__all__ += _losses.__all__
__all__ += _normalization.__all__
__all__ += _pooling.__all__
__all__ += _sampled.__all__
__all__ += _windows.__all__
