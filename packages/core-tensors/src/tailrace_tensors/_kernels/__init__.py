"""The kernels, one module for each family of ops. Every module here is found and imported."""
