"""`tf.random`: stateful ops, stateless ops, generators and samplers of classes."""

# ruff: noqa: F403
from tailrace_tensors.random import _candidates, _generators, _seeds, _stateful, _stateless
from tailrace_tensors.random._candidates import *
from tailrace_tensors.random._generators import *
from tailrace_tensors.random._operands import Algorithm
from tailrace_tensors.random._seeds import *
from tailrace_tensors.random._stateful import *
from tailrace_tensors.random._stateless import *

__all__ = ["Algorithm"]
__all__ += _candidates.__all__
__all__ += _generators.__all__
__all__ += _seeds.__all__
__all__ += _stateful.__all__
__all__ += _stateless.__all__
