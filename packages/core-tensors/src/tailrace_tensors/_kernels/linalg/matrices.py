"""What the linear algebra kernels ask of their inputs: matrices, in the last two axes."""

from __future__ import annotations

from tailrace_tensors._runtime import Array, require


def require_matrices(*inputs: Array) -> None:
    for x in inputs:
        require(x.ndim >= 2, f"expected matrices, but got shape {x.shape}.")


def require_square(x: Array) -> None:
    require(
        x.ndim >= 2 and x.shape[-1] == x.shape[-2],
        f"expected square matrices, but got shape {x.shape}.",
    )


def hermitian(x: Array) -> Array:
    """The conjugate transpose."""
    return x.conj().mT
