"""A request, whatever its protocol, as calls of signatures and a way to print their results."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import InvalidArgumentError, OpError, UnimplementedError
from tailrace_formats import DType
from tailrace_graphs.extend import plan_for
from tailrace_tensors import Tensor
from tailrace_tensors.extend import to_host, unwrap, wrap

Arrays = dict[str, np.ndarray]
DEFAULT = "serving_default"


class Signature:
    """One of the model's functions, from arrays by name to arrays by name."""

    def __init__(self, name: str, function: Any, stored: Any) -> None:
        positional, named = function.structured_input_signature
        self.name, self._function = name, function
        self._specs = {spec.name: spec for spec in positional} | named
        self.dtypes: dict[str, DType] = {key: spec.dtype for key, spec in self._specs.items()}
        self.outputs = [
            key for key, spec in function.structured_outputs.items() if spec is not None
        ]
        self._required = self.dtypes.keys() - stored.defaults

    def require_inputs(self, names: Collection[str]) -> None:
        """Refuse a call that lacks an input, or has one too many."""
        if not self._required <= set(names) <= self.dtypes.keys():
            raise InvalidArgumentError(
                f"The signature {self.name!r} takes the inputs {sorted(self.dtypes)}, but the "
                f"request has {sorted(names)!s:.300}."
            )

    @functools.cached_property
    def may_batch(self) -> bool:
        """Whether it takes any number of rows, and changes nothing that padding would spoil."""
        shapes = [spec.shape for spec in self._specs.values()]
        try:
            writes = plan_for(self._function).writes
        except OpError:  # Each call will say why.
            return False
        return not writes and all(shape.rank != 0 and shape[0] is None for shape in shapes)

    def __call__(self, inputs: Arrays) -> Arrays:
        results = self._function(**{key: wrap(x, self.dtypes[key]) for key, x in inputs.items()})
        for key in self.outputs:
            if not (isinstance(results[key], Tensor) and results[key].dtype.is_numpy_compatible):
                raise UnimplementedError(
                    f"The protocol has only dense tensors, and {key!r} is not."
                )
        return {key: to_host(unwrap(results[key])) for key in self.outputs}


class Call(NamedTuple):
    """A signature and its inputs."""

    signature: Signature
    inputs: Arrays


class Request(NamedTuple):
    """`answer` takes the outputs of each call, and gives the body of the response."""

    calls: list[Call]
    answer: Callable[..., bytes]


class Servable(NamedTuple):
    """One version of a model. `max_bytes` bounds the tensors of a request."""

    name: str
    version: int
    signatures: Mapping[str, Signature]
    max_bytes: int

    def signature(self, name: str, error: type[OpError] = InvalidArgumentError) -> Signature:
        """The one of this name, by default serving_default."""
        if (found := self.signatures.get(name or DEFAULT)) is None:
            raise error(
                f"The model has no signature {name or DEFAULT!r:.200}. It has "
                f"{sorted(self.signatures)}."
            )
        return found

    def spec(self, signature: Signature | None = None) -> dict[str, Any]:
        """The fields of a response's `ModelSpec`."""
        chosen = signature.name if signature else ""
        return {"name": self.name, "version": {"value": self.version}, "signature_name": chosen}
