"""TensorFlow's automatic differentiation: the tape, forward mode, and a rule for each op."""

from tailrace_gradients._backprop import AggregationMethod, UnconnectedGradients
from tailrace_gradients._custom import custom_gradient, grad_pass_through
from tailrace_gradients._forward import ForwardAccumulator
from tailrace_gradients._recompute import recompute_grad
from tailrace_gradients._registry import RegisterGradient, no_gradient
from tailrace_gradients._tape import GradientTape

__all__ = [
    "AggregationMethod",
    "ForwardAccumulator",
    "GradientTape",
    "RegisterGradient",
    "UnconnectedGradients",
    "custom_gradient",
    "grad_pass_through",
    "no_gradient",
    "recompute_grad",
]
