"""Serialized `tf.Example`s, to and from dicts of features."""

from __future__ import annotations

from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import protos


def serialize(features: Any) -> bytes:
    """An Example. Text makes a list of bytes, any float a list of floats, and the rest int64."""
    if not isinstance(features, dict):
        raise InvalidArgumentError(f"An Example is a dict of features, not {features!r:.60}.")
    example = protos.Example()
    for name, given in features.items():
        values = given if isinstance(given, list | tuple) else [given]
        types = set(map(type, values))
        if not isinstance(name, str) or not (types <= {str, bytes} or types <= {int, float, bool}):
            raise InvalidArgumentError(
                f"The feature {name!r} must be a list of numbers or of text, not {given!r:.60}."
            )
        feature = example.features.feature[name]
        if types & {str, bytes}:
            feature.bytes_list.value.extend(v.encode() if type(v) is str else v for v in values)
        elif float in types:
            feature.float_list.value.extend(values)
        elif values:
            feature.int64_list.value.extend(map(int, values))
    return example.SerializeToString(deterministic=True)


def parse(data: bytes) -> dict[str, Any]:
    """An Example's features, in order of name. Each is its one value, or else a list."""
    features = protos.parse(protos.Example, data, "It").features.feature
    parsed = {}
    for name in sorted(features):
        kind = (feature := features[name]).WhichOneof("kind")
        values = list(getattr(feature, kind).value) if kind else []
        parsed[name] = values[0] if len(values) == 1 else values
    return parsed
