"""Ops that move, select and repeat elements without doing arithmetic on them."""
