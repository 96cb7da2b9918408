"""Classify and Regress: signatures that take serialized `tf.Example`s, for scores or values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError
from tailrace_formats import dtypes
from tailrace_serving._worker.calls import Arrays, Call, Servable

_OUTPUTS = {"classify": {"classes", "scores"}, "regress": {"outputs"}}


def call_on(
    model: Servable, name: str, method: str, examples: Sequence[bytes], context: bytes
) -> Call:
    """Joined to the context's bytes, an example's own features take the place of those there."""
    signature = model.signature(name)
    if signature.dtypes != {"inputs": dtypes.string} or _OUTPUTS[method].isdisjoint(
        signature.outputs
    ):
        raise InvalidArgumentError(
            f"To {method}, a signature must take the strings 'inputs' and give "
            f"{' or '.join(map(repr, sorted(_OUTPUTS[method])))}. {signature.name!r} takes "
            f"{sorted(signature.dtypes)} and gives {sorted(signature.outputs)}."
        )
    if not examples:
        raise InvalidArgumentError("The request has no examples.")
    if len(context) * len(examples) > model.max_bytes:
        raise ResourceExhaustedError(
            f"With their context, the examples pass {model.max_bytes} bytes."
        )
    rows = np.fromiter((context + example for example in examples), object, len(examples))
    return Call(signature, {"inputs": rows})


def _misfit(name: str, array: np.ndarray, wanted: str) -> InvalidArgumentError:
    found = f"{dtypes.as_dtype(array.dtype).name} of shape {list(array.shape)}"
    return InvalidArgumentError(f"The output {name!r} must be {wanted}, but is {found}.")


def classes_and_scores(outputs: Arrays, count: int) -> tuple[list[list[str]], np.ndarray]:
    """A row of each for each example. What a signature does not give is empty, or zero."""
    shape = (count, *outputs["classes" if "classes" in outputs else "scores"].shape[1:2])
    labels = outputs["classes"] if "classes" in outputs else np.full(shape, b"", object)
    scores = outputs["scores"] if "scores" in outputs else np.zeros(shape, np.float32)
    for name, array, dtype in (
        ("classes", labels, dtypes.string),
        ("scores", scores, dtypes.float32),
    ):
        if name in outputs and (array.ndim != 2 or array.shape != shape or array.dtype != dtype.np):
            raise _misfit(name, array, f"{dtype.name} of shape [{count}, classes]")
    return [[label.decode(errors="replace") for label in row] for row in labels.tolist()], scores


def values(outputs: Arrays, count: int) -> np.ndarray:
    """A number for each example."""
    if (array := outputs["outputs"]).shape not in (
        (count,),
        (count, 1),
    ) or array.dtype != np.float32:
        raise _misfit("outputs", array, f"float32 of shape [{count}] or [{count}, 1]")
    return array.ravel()
