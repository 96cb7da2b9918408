"""TensorFlow's automatic differentiation: the tape, and a gradient rule for each op."""

from tailrace_gradients._backprop import UnconnectedGradients
from tailrace_gradients._registry import RegisterGradient, no_gradient
from tailrace_gradients._tape import GradientTape

__all__ = ["GradientTape", "RegisterGradient", "UnconnectedGradients", "no_gradient"]
