"""`tf.signal`: Fourier and cosine transforms, windows, frames and mel bands."""

# ruff: noqa: F403
from tailrace_tensors.signal import _cosine, _fourier, _frames, _mel, _windows
from tailrace_tensors.signal._cosine import *
from tailrace_tensors.signal._fourier import *
from tailrace_tensors.signal._frames import *
from tailrace_tensors.signal._mel import *
from tailrace_tensors.signal._windows import *

__all__: list[str] = []
__all__ += _cosine.__all__
__all__ += _fourier.__all__
__all__ += _frames.__all__
__all__ += _mel.__all__
__all__ += _windows.__all__
