"""Rules for products, solvers and factorizations of matrices."""
