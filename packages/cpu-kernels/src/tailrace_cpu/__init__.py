"""Fused float32 products and convolutions that XLA programs call, for x86-64 Linux."""

from tailrace_cpu._fingerprints import fingerprints
from tailrace_cpu._layers import (
    Layer,
    convolution,
    filter_gradient,
    from_panels,
    panel_shape,
    product,
    to_panels,
)
from tailrace_cpu._library import instruction_set

__all__ = [
    "Layer",
    "convolution",
    "filter_gradient",
    "fingerprints",
    "from_panels",
    "instruction_set",
    "panel_shape",
    "product",
    "to_panels",
]
