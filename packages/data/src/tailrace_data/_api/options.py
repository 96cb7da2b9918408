"""A pipeline's options. None means that one is not set.

`deterministic` and those under `autotune` have an effect. The others steer parts of TensorFlow's
runtime that tailrace has no counterpart of, and are only kept.
"""

from __future__ import annotations

import copy
import enum
from typing import Any, ClassVar, Self

from tailrace_formats import protos


class AutotuneAlgorithm(enum.Enum):
    """TensorFlow's ways of tuning. tailrace has one way."""

    DEFAULT, HILL_CLIMB, GRADIENT_DESCENT, MAX_PARALLELISM, STAGE_BASED = range(5)


class AutoShardPolicy(enum.IntEnum):
    """How a dataset is divided among workers."""

    OFF, AUTO, FILE, DATA, HINT = range(-1, 4)


class ExternalStatePolicy(enum.Enum):
    """What a checkpoint does about state outside the iterator. tailrace ignores such state."""

    WARN, IGNORE, FAIL = range(3)


class _Group:
    """Attributes of fixed names and types. A type that is itself a group starts as an empty one."""

    _types: ClassVar[dict[str, type]]
    _defaults: ClassVar[dict[str, Any]] = {}
    _aliases: ClassVar[dict[str, str]] = {}
    _is_frozen = False

    def __init__(self) -> None:
        for name, kind in self._types.items():
            vars(self)[name] = kind() if issubclass(kind, _Group) else self._defaults.get(name)

    def __getattr__(self, name: str) -> Any:
        if name not in self._aliases:
            raise AttributeError(f"{type(self).__name__} has no option {name!r}.")
        return getattr(self, self._aliases[name])

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_frozen:
            raise ValueError("A dataset's options cannot change. Use with_options for a new one.")
        if (name := self._aliases.get(name, name)) not in self._types:
            raise AttributeError(f"{type(self).__name__} has no option {name!r}.")
        if not isinstance(value, kind := self._types[name]):
            raise TypeError(f"The option {name!r} must be a {kind.__name__}, but is {value!r:.60}.")
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        names = self._types
        return type(other) is type(self) and all(vars(self)[n] == vars(other)[n] for n in names)

    __hash__ = None  # type: ignore[assignment]

    def _merged(self, other: Self, is_frozen: bool = False) -> Self:
        result = copy.copy(self)
        vars(result)["_is_frozen"] = is_frozen
        for name in self._types:
            if isinstance(value := vars(other)[name], _Group):
                vars(result)[name] = vars(self)[name]._merged(value, is_frozen)
            elif value != self._defaults.get(name):
                vars(result)[name] = value
        return result


class AutotuneOptions(_Group):
    """The limits within which AUTOTUNE works.

    Attributes:
        enabled: if False, AUTOTUNE stands for `cpu_budget` calls and a buffer of 2.
        cpu_budget: the processors to keep busy at most. By default, all.
        ram_budget: the bytes that tuned buffers may hold. By default, half of the memory.
        initial_parallelism: the calls at once before any are measured. By default, 16.
        min_parallelism: the fewest calls at once of a map. By default, 1.
    """

    _types: ClassVar = {"enabled": bool, "autotune_algorithm": AutotuneAlgorithm} | dict.fromkeys(
        ("cpu_budget", "ram_budget", "initial_parallelism", "min_parallelism"), int
    )


class DistributeOptions(_Group):
    """`auto_shard_policy` and `num_devices`."""

    _types: ClassVar = {"auto_shard_policy": AutoShardPolicy, "num_devices": int}
    _defaults: ClassVar = {"auto_shard_policy": AutoShardPolicy.AUTO}


class OptimizationOptions(_Group):
    """Switches for TensorFlow's rewrites of a pipeline."""

    _types: ClassVar = dict.fromkeys(
        """apply_default_optimizations filter_fusion filter_parallelization inject_prefetch
        map_and_batch_fusion map_and_filter_fusion map_fusion map_parallelization noop_elimination
        parallel_batch seq_interleave_prefetch shuffle_and_repeat_fusion""".split(),  # noqa: SIM905
        bool,
    )


class ServiceOptions(_Group):
    """`pinned`, for TensorFlow's data service."""

    _types: ClassVar = {"pinned": bool}


class ThreadingOptions(_Group):
    """The sizes of TensorFlow's pools of threads."""

    _types: ClassVar = {"max_intra_op_parallelism": int, "private_threadpool_size": int}


class Options(_Group):
    """All the options. With `deterministic = False`, parallel stages give elements as they come."""

    _types: ClassVar = {
        "autotune": AutotuneOptions,
        "dataset_name": str,
        "deterministic": bool,
        "experimental_distribute": DistributeOptions,
        "experimental_external_state_policy": ExternalStatePolicy,
        "experimental_optimization": OptimizationOptions,
        "experimental_service": ServiceOptions,
        "experimental_slack": bool,
        "experimental_symbolic_checkpoint": bool,
        "experimental_warm_start": bool,
        "framework_type": list,
        "threading": ThreadingOptions,
    }
    _aliases: ClassVar = {
        "experimental_deterministic": "deterministic",
        "experimental_threading": "threading",
    }

    def merge(self, options: Options) -> Options:
        """New options: these, with whatever the others set in their place."""
        if not isinstance(options, Options):
            raise TypeError(f"Options are needed, but got {options!r:.60}.")
        return self._merged(options)

    def _serialized(self) -> bytes:
        names = AutotuneOptions._types.keys() - {"autotune_algorithm"}
        tuning = {name: getattr(self.autotune, name) for name in names}
        if wrong := [name for name, value in tuning.items() if (value or 0) < 0]:
            raise ValueError(f"The option autotune.{wrong[0]} must not be negative.")
        proto = getattr(protos, "data.Options")
        return proto(deterministic=self.deterministic, autotune_options=tuning).SerializeToString()
