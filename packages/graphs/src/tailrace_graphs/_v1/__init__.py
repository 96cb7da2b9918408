"""TF1's way of working: a graph of named tensors, and a session that runs it."""
