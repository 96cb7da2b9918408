"""Objects that make a variable's first value from its shape and dtype."""

from __future__ import annotations

import abc
import dataclasses
from typing import Any, Self

from tailrace_formats import DType, dtypes
from tailrace_tensors._core import creation
from tailrace_tensors._values.tensors import Tensor, constant


@dataclasses.dataclass(eq=False)
class _Initializer(abc.ABC):
    @abc.abstractmethod
    def _make(self, shape: Any, dtype: DType) -> Tensor: ...

    def __call__(self, shape: Any, dtype: Any = dtypes.float32, **kwargs: Any) -> Tensor:
        """A tensor of this shape, or of `partition_shape` if that is given."""
        if unknown := kwargs.keys() - {"partition_shape", "partition_offset"}:
            raise TypeError(f"An initializer has no argument {min(unknown)!r}.")
        return self._make(kwargs.get("partition_shape", shape), dtypes.as_dtype(dtype or "float32"))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The inverse of `get_config`."""
        return cls(**{key: value for key, value in config.items() if key != "dtype"})


class zeros_initializer(_Initializer):
    """Zeros."""

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return creation.zeros(shape, dtype)


class ones_initializer(_Initializer):
    """Ones."""

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return creation.ones(shape, dtype)


@dataclasses.dataclass(eq=False)
class constant_initializer(_Initializer):
    """One number everywhere, or as many values as the shape holds."""

    value: Any = 0
    support_partition: dataclasses.InitVar[bool] = False

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return constant(self.value, dtype, shape)


def _random(distribution: str, seed: int | None, shape: Any, *arguments: Any) -> Tensor:
    """With a seed, every call gives the same values."""
    from tailrace_tensors import random

    if seed is None:
        return getattr(random, distribution)(shape, *arguments)
    return getattr(random, f"stateless_{distribution}")(shape, [seed, 0], *arguments)


@dataclasses.dataclass(eq=False)
class random_normal_initializer(_Initializer):
    """Values from a normal distribution."""

    mean: Any = 0.0
    stddev: Any = 0.05
    seed: int | None = None

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        if not dtype.is_floating:
            raise ValueError(f"Normal values need a floating dtype, but got {dtype.name}.")
        return _random("normal", self.seed, shape, self.mean, self.stddev, dtype)


@dataclasses.dataclass(eq=False)
class random_uniform_initializer(_Initializer):
    """Values from `minval` up to `maxval`, all equally likely."""

    minval: Any = -0.05
    maxval: Any = 0.05
    seed: int | None = None

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        if not (dtype.is_floating or dtype.is_integer):
            raise ValueError(f"Uniform values need a real dtype, but got {dtype.name}.")
        return _random("uniform", self.seed, shape, self.minval, self.maxval, dtype)
