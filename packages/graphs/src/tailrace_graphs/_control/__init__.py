"""Branches and loops as If, Case and While nodes, and their gradients."""
