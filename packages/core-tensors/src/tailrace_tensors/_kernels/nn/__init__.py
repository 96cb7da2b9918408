"""Neural-network kernels: convolution, pooling, normalization, activations and losses."""
