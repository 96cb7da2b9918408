"""`tf.image`: images as [height, width, channels], alone or in a batch."""

# ruff: noqa: F403
from tailrace_tensors.image import (
    _augmentation,
    _boxes,
    _codecs,
    _colour,
    _geometry,
    _measures,
    _pixels,
    _resize,
)
from tailrace_tensors.image._augmentation import *
from tailrace_tensors.image._boxes import *
from tailrace_tensors.image._codecs import *
from tailrace_tensors.image._colour import *
from tailrace_tensors.image._geometry import *
from tailrace_tensors.image._measures import *
from tailrace_tensors.image._pixels import *
from tailrace_tensors.image._resize import *

__all__: list[str] = []
__all__ += _augmentation.__all__
__all__ += _boxes.__all__
__all__ += _codecs.__all__
__all__ += _colour.__all__
__all__ += _geometry.__all__
__all__ += _measures.__all__
__all__ += _pixels.__all__
__all__ += _resize.__all__
