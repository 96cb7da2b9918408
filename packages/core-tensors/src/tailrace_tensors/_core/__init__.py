"""The names that TensorFlow has at its top level alone, and the operators of tensors."""
