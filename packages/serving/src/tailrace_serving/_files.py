"""Reading configuration files: TF Serving's, in protobuf's text format, and the tenants' TOML."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tailrace_base.errors import DataLossError, InvalidArgumentError
from tailrace_filesystems import Path, read_bytes
from tailrace_formats import protos
from tailrace_sandbox import Limits
from tailrace_serving import _messages as messages
from tailrace_serving._config import Batching, Model, Tenant, Tls


@contextlib.contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InvalidArgumentError(f"{where}: {error}") from None


def _read_text(kind: Any, path: Path) -> Any:
    try:
        return protos.parse_text(kind, read_bytes(path), os.fsdecode(path))
    except DataLossError as error:
        raise InvalidArgumentError(error.message) from None


def _model(config: Any) -> Model:
    policy = config.model_version_policy
    if config.model_platform.lower() not in ("", "tensorflow"):
        raise ValueError(f"{config.name!r} needs the platform {config.model_platform!r}.")
    if policy.HasField("specific") and not policy.specific.versions:
        raise ValueError(f"The policy of {config.name!r} names no version.")
    latest = None if policy.HasField("all") else policy.latest.num_versions or 1
    versions, labels = tuple(policy.specific.versions), dict(config.version_labels)
    return Model(config.name, config.base_path, latest, versions, labels)


def read_models(path: Path) -> list[Model]:
    """The models of TF Serving's `--model_config_file`."""
    config = _read_text(messages.ModelServerConfig, path)
    with _blaming(os.fsdecode(path)):
        if not config.HasField("model_config_list"):
            raise ValueError("It has no model_config_list.")
        return list(Tenant(models=list(map(_model, config.model_config_list.config))).models)


def read_batching(path: Path) -> Batching:
    """The settings of TF Serving's `--batching_parameters_file`."""
    given = _read_text(messages.BatchingParameters, path)
    sizes = tuple(given.allowed_batch_sizes)
    splits = given.enable_large_batch_splitting.value and given.HasField("max_execution_batch_size")
    most = given.max_execution_batch_size if splits else given.max_batch_size
    is_given = splits or given.HasField("max_batch_size")
    with _blaming(os.fsdecode(path)):
        size = most.value if is_given else max(sizes, default=Batching.max_size)
        return Batching(size, sizes, given.batch_timeout_micros.value / 1e6)


def read_tls(path: Path) -> Tls:
    """The certificate and key of TF Serving's `--ssl_config_file`."""
    given = _read_text(messages.SSLConfig, path)
    client_ca = given.custom_ca.encode() if given.client_verify else None
    return Tls(given.server_cert.encode(), given.server_key.encode(), client_ca)


def _table(value: Any, what: str, names: Sequence[str] = ()) -> dict[str, Any]:
    """With `names`, it may have only those keys, in any letter case and with - for _."""
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a table, but is a {type(value).__name__}.")
    if not names:
        return value
    table = {key.lower().replace("-", "_"): item for key, item in value.items()}
    if len(table) < len(value):
        raise ValueError(f"{what} has one setting twice, in two spellings.")
    if unknown := table.keys() - names:
        raise ValueError(f"{what} has no setting {min(unknown)!r}. It takes {', '.join(names)}.")
    return table


def _names(cls: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(cls) if field.name != "name"]


def _owned(name: str, value: Any, folder: str) -> Model:
    settings = _table({"path": value} if isinstance(value, str) else value, name, _names(Model))
    if isinstance(path := settings.pop("path", ""), str) and path and "://" not in path:
        path = os.path.join(folder, path)
    return Model(name, path, **settings)


def _tenant(
    name: str, table: dict[str, Any], models: list[Model], offered: Mapping[str, Model]
) -> Tenant:
    given = table.pop("given", [])
    if not isinstance(given, list):
        raise ValueError(f"given must be a list of models' names, but is {given!r:.60}.")
    if unknown := [other for other in given if not isinstance(other, str) or other not in offered]:
        raise ValueError(f"given names {unknown[0]!r}, but the models are {sorted(offered)}.")
    limits = Limits(**{key: table.pop(key) for key in _names(Limits) if key in table})
    models = [*models, *(offered[other] for other in given)]
    return Tenant(name, models, table.pop("keys", ()), limits, **table)


def read_tenants(path: Path, models: Sequence[Model] = ()) -> list[Tenant]:
    """The tenants of a TOML file. `models` are the server's own, which the file may give out."""
    file = os.fsdecode(path)
    settings = [*_names(Tenant), *_names(Limits), "owns", "given"]
    settings = [name for name in settings if name not in ("models", "limits")]
    with _blaming(file):
        whole = _table(tomllib.loads(read_bytes(path).decode("utf-8-sig")), "The file", ["tenants"])
        if not (tables := _table(whole.get("tenants", {}), "tenants")):
            raise ValueError("It has no tenant. Each needs a table such as [tenants.alice].")
    own, offered = dict[str, list[Model]](), {model.name: model for model in models}
    for name in tables:
        with _blaming(f"{file}, tenant {name!r}"):
            tables[name] = _table(tables[name], "A tenant", settings)
            owns = _table(tables[name].pop("owns", {}), "owns")
            own[name] = [_owned(*pair, os.path.dirname(file)) for pair in owns.items()]
            offered |= {f"{name}/{model.name}": model for model in own[name]}
    tenants = []
    for name, table in tables.items():
        with _blaming(f"{file}, tenant {name!r}"):
            tenants.append(_tenant(name, table, own[name], offered))
    return tenants
