"""The options of saving and loading a SavedModel."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Sequence
from typing import Any


class VariablePolicy(enum.Enum):
    """What to keep of variables' devices. A tailrace variable has none, so all are alike."""

    NONE = None
    SAVE_VARIABLE_DEVICES = "save_variable_devices"
    EXPAND_DISTRIBUTED_VARIABLES = "expand_distributed_variables"

    @staticmethod
    def from_obj(obj: Any) -> VariablePolicy:
        """The policy that is given as itself, as None, or by its name in any letter case."""
        return VariablePolicy(obj.lower() if isinstance(obj, str) else obj)


@dataclasses.dataclass(slots=True)
class SaveOptions:
    """How to save. What concerns devices, shards or stack traces has no effect.

    Attributes:
        namespace_whitelist: if given, the only namespaces that ops such as "Addons>Gelu" may have.
        function_aliases: names for other tools to find functions by.
        experimental_debug_stripper: leave out Assert, CheckNumerics and Print ops.
        experimental_custom_gradients: keep what `tf.custom_gradient` defines.
        experimental_skip_saver: leave out the ops by which a Session restores the variables.
        extra_tags: tags besides "serve".
    """

    namespace_whitelist: list[str] | None = None
    save_debug_info: bool = False
    function_aliases: Any = None
    experimental_debug_stripper: bool = False
    experimental_io_device: str | None = None
    experimental_variable_policy: Any = None
    experimental_custom_gradients: bool = True
    experimental_image_format: bool = False
    experimental_skip_saver: bool = False
    experimental_sharding_callback: Any = None
    extra_tags: Sequence[str] | None = None

    def __post_init__(self) -> None:
        allowed = self.namespace_whitelist
        problem = f"namespace_whitelist must be a list of strings, but is {allowed!r:.80}."
        if not isinstance(allowed, list | None):
            raise TypeError(problem)
        if not all(isinstance(name, str) for name in allowed or ()):
            raise ValueError(problem)
        if self.experimental_image_format:
            raise ValueError("experimental_image_format cannot be set: TensorFlow cannot read it.")
        self.function_aliases = self.function_aliases or {}
        policy = VariablePolicy.from_obj(self.experimental_variable_policy)
        self.experimental_variable_policy = policy


@dataclasses.dataclass(slots=True)
class LoadOptions:
    """How to load. What concerns devices has no effect.

    Attributes:
        allow_partial_checkpoint: has no effect, since a variable that the checkpoint lacks is
            always left without a value.
        experimental_skip_checkpoint: leave every variable of a TF2 model so.
        experimental_load_function_aliases: give the result a dict named `function_aliases`.
    """

    allow_partial_checkpoint: bool = False
    experimental_io_device: str | None = None
    experimental_skip_checkpoint: bool = False
    experimental_variable_policy: Any = None
    experimental_load_function_aliases: bool = False

    def __post_init__(self) -> None:
        policy = VariablePolicy.from_obj(self.experimental_variable_policy)
        self.experimental_variable_policy = policy
