"""`tf.io`: files, and the formats of strings."""

# ruff: noqa: F403
from tailrace_tensors.io import _examples, _features, _files, _formats
from tailrace_tensors.io._examples import *
from tailrace_tensors.io._features import *
from tailrace_tensors.io._files import *
from tailrace_tensors.io._formats import *

__all__: list[str] = []
__all__ += _examples.__all__
__all__ += _features.__all__
__all__ += _files.__all__
__all__ += _formats.__all__
