"""What sibling packages build on: the walk back over ops, and the table of rules.

This is the contract between tailrace's own packages, covered by their version ranges. Programs
should use the names in `tailrace_gradients` itself.
"""

from tailrace_gradients._backprop import backprop, gradients_of
from tailrace_gradients._registry import Rule, flat_gradient, gradient, rule_for
from tailrace_gradients._spaces import add_all, dense, filled, is_differentiable, zeros_for

__all__ = [
    "Rule",
    "add_all",
    "backprop",
    "dense",
    "filled",
    "flat_gradient",
    "gradient",
    "gradients_of",
    "is_differentiable",
    "rule_for",
    "zeros_for",
]
