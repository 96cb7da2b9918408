"""Graphs as programs see them: nodes, symbolic tensors, and functions over them."""
