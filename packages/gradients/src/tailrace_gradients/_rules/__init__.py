"""A gradient rule for each differentiable op, by family. The registry imports them all."""
