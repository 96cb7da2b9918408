"""Matrices that are known by what they do, so that their structure saves time and memory."""

# ruff: noqa: F403
from tailrace_tensors.linalg._operators import base, composites, convolutions, matrices
from tailrace_tensors.linalg._operators.base import *
from tailrace_tensors.linalg._operators.composites import *
from tailrace_tensors.linalg._operators.convolutions import *
from tailrace_tensors.linalg._operators.matrices import *

__all__: list[str] = []
__all__ += base.__all__
__all__ += composites.__all__
__all__ += convolutions.__all__
__all__ += matrices.__all__
