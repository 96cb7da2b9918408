"""Products, factorizations and solvers, over batches of matrices."""
