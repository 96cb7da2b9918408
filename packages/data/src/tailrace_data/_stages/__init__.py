"""A class for each kind of dataset. `_kernels` says which of TensorFlow's ops make which."""
