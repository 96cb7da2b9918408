"""`tailrace serve`: tensorflow_model_server's flags, turned into a running `Server`."""

import contextlib
import dataclasses
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Annotated, Any

import typer

from tailrace._cli.flags import AllowedOps, Debug, Without, flag
from tailrace._cli.outputs import terminal

_MODELS, _NETWORK, _LIMITS = "Models", "Network", "Limits, without --tenants_file"
_SWITCHES = ("--enable_batching", "--enable_model_warmup")
# They tune TF Serving's own threads and runtime, so a script that passes them still works.
_IGNORED_SWITCHES = """allow_version_labels_for_unavailable_models enable_profiler
    enable_signature_method_name_check flush_filesystem_caches
    remove_unused_fields_from_bundle_metagraph skip_initialize_tpu xla_cpu_compilation_enabled
    xla_gpu_compilation_enabled""".split()  # noqa: SIM905
_IGNORED = """grpc_channel_arguments grpc_max_threads load_retry_interval_micros
    max_num_load_retries monitoring_config_file num_load_threads num_request_iterations_for_warmup
    num_unload_threads per_process_gpu_memory_fraction rest_api_num_threads
    tensorflow_inter_op_parallelism tensorflow_intra_op_parallelism tensorflow_session_config_file
    tensorflow_session_parallelism thread_pool_factory_config_file""".split()  # noqa: SIM905


class Command(typer.core.TyperCommand):
    """It also takes a switch as TF Serving does, `--name=true`, and - or _ within a name."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = {name.replace("-", "_"): name for p in self.params for name in p.opts}
        words, rest = [], iter(args)
        for word in rest:
            name, equals, value = word.partition("=")
            name = known.get(name.replace("-", "_"), name)
            bare = name[2:].replace("-", "_") if name.startswith("--") else ""
            if bare in _IGNORED + _IGNORED_SWITCHES:
                print(f"{name} has no effect here.", file=sys.stderr)
                if bare in _IGNORED and not equals:
                    next(rest, None)
            elif name in _SWITCHES and value.lower() in ("true", "1", "false", "0"):
                words.append(name if value.lower() in ("true", "1") else f"--no{name[2:]}")
            else:
                words.append(name + equals + value if name.startswith("--") else word)
        return super().parse_args(ctx, words)


def _serving() -> Any:
    try:
        import tailrace_serving
    except ModuleNotFoundError as error:
        if error.name != "tailrace_serving":
            raise
        raise OSError("The server is in tailrace-serving: install the extra 'serving'.") from None
    return tailrace_serving


def serve(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="A SavedModel, or a folder of versions.")
    ] = None,
    name: Annotated[str | None, flag("--model_name", "The model's name.", "NAME", _MODELS)] = None,
    base_path: Annotated[
        str | None, flag("--model_base_path", "The folder of its versions.", "DIR", _MODELS)
    ] = None,
    config_file: Annotated[
        str | None, flag("--model_config_file", "Several models, and policies.", "FILE", _MODELS)
    ] = None,
    tenants_file: Annotated[
        str | None, flag("--tenants_file", "Keys, models and limits, in TOML.", "FILE", _MODELS)
    ] = None,
    config_seconds: Annotated[
        float,
        flag("--model_config_file_poll_wait_seconds", "Read both files again.", "S", _MODELS),
    ] = 0,
    poll_seconds: Annotated[
        float, flag("--file_system_poll_wait_seconds", "Look for new versions.", "S", _MODELS)
    ] = 1,
    tags: Annotated[str, flag("--saved_model_tags", "With commas.", "TAGS", _MODELS)] = "",
    warms: Annotated[
        bool,
        flag("--enable_model_warmup/--noenable_model_warmup", "From assets.extra.", "", _MODELS),
    ] = True,
    batches: Annotated[
        bool, flag("--enable_batching/--noenable_batching", "Run requests together.", "", _MODELS)
    ] = False,
    batching_file: Annotated[
        str | None, flag("--batching_parameters_file", "Sizes and the wait.", "FILE", _MODELS)
    ] = None,
    host: Annotated[str, flag("--host", "The address to listen on.", "IP", _NETWORK)] = "127.0.0.1",
    port: Annotated[int, flag("--port", "For gRPC. 0 is none.", "N", _NETWORK, min=0)] = 8500,
    rest_port: Annotated[
        int | None, flag("--rest_api_port", "For REST: 8501 with MODEL.", "N", _NETWORK, min=0)
    ] = None,
    rest_ms: Annotated[
        int, flag("--rest_api_timeout_in_ms", "For one request.", "MS", _NETWORK, min=1)
    ] = 30000,
    request_mb: Annotated[float, flag("--max_request_mb", "Of a body.", "N", _NETWORK)] = 64,
    certificate: Annotated[
        str | None, flag("--tls_certificate", "Use TLS, with this PEM chain.", "FILE", _NETWORK)
    ] = None,
    key: Annotated[str | None, flag("--tls_key", "Its private key.", "FILE", _NETWORK)] = None,
    ssl_file: Annotated[
        str | None, flag("--ssl_config_file", "TLS, as TF Serving takes it.", "FILE", _NETWORK)
    ] = None,
    memory_mb: Annotated[
        float | None, flag("--memory-mb", "A worker's: 4096.", "N", _LIMITS)
    ] = None,
    timeout: Annotated[
        float | None, flag("--timeout", "For loading, and each call: 60.", "SECONDS", _LIMITS)
    ] = None,
    cpus: Annotated[int | None, flag("--cpus", "How many the workers use.", "N", _LIMITS)] = None,
    allow_ops: AllowedOps = None,
    without: Without = None,
    new_key: Annotated[bool, flag("--new_key", "Print an API key and its hash, and exit.")] = False,
    debug: Debug = False,
) -> None:
    """Serve models by TF Serving's REST and gRPC protocols, each in a sandbox."""
    serving = _serving()
    if new_key:
        terminal.plain([f"key:  {(made := serving.new_key())}", f"hash: {serving.hash_key(made)}"])
        return
    import resource

    from tailrace._cli.models import listed
    from tailrace_filesystems import read_bytes
    from tailrace_sandbox import Limits

    given = {"memory_mb": memory_mb, "seconds": timeout, "cpus": cpus}
    limits: Any = {field: value for field, value in given.items() if value is not None}
    rest_port = 8501 if model and rest_port is None else rest_port
    for is_wrong, advice in (
        (not (model or base_path or config_file or tenants_file), "give the MODEL to serve."),
        (model and (base_path or config_file), "give MODEL or the flags that name models."),
        (batching_file and not batches, "--batching_parameters_file needs --enable_batching."),
        (bool(certificate) != bool(key), "--tls_certificate and --tls_key go together."),
        (certificate and ssl_file, "give --tls_certificate or --ssl_config_file."),
        (limits and tenants_file, "with --tenants_file, the limits are in that file."),
        (not (port or rest_port), "give --port or --rest_api_port a number other than 0."),
    ):
        if is_wrong:
            raise typer.BadParameter(advice)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]  # Each connection takes one.
    with contextlib.suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    title = name or (_name_of(model) if model else "default")
    own = {"tags": listed(tags), "allow_ops": listed(*allow_ops or []) or ()}

    def tenants() -> Any:
        models = [serving.Model(title, model or base_path)] if model or base_path else []
        models = serving.read_models(config_file) if config_file else models
        models = [dataclasses.replace(x, **own) for x in models]
        if tenants_file:
            return serving.read_tenants(tenants_file, models)
        return [serving.Tenant(models=models, limits=Limits(**limits))]

    tls = serving.Tls(read_bytes(certificate), read_bytes(key)) if certificate and key else None
    batching = serving.read_batching(batching_file) if batching_file else serving.Batching()
    route = title if (model or base_path) and not config_file else "NAME"
    url = f"http{'s' * bool(tls or ssl_file)}://{host}:{rest_port}/v1/models/{route}"
    lines = [f"REST: {url}"] * bool(rest_port) + [f"gRPC: {host}:{port}"] * bool(port)
    with serving.Server(
        tenants(),
        host=host,
        rest_port=rest_port or None,
        grpc_port=port or None,
        batching=batching if batches else None,
        tls=serving.read_tls(ssl_file) if ssl_file else tls,
        poll_seconds=poll_seconds,
        max_request_mb=request_mb,
        rest_seconds=rest_ms / 1000,
        warms=warms,
        without=without or (),
    ) as server:
        _run(server, tenants, config_seconds, bool(model), lines)


def _name_of(model: str) -> str:
    """The folder's, or its parent's if that says nothing."""
    parts = (model if "://" in model else os.path.abspath(model)).split("/")
    names = (x for x in reversed(parts) if x not in ("", "model") and not x.isdecimal())
    return next(names, "default")


def _run(
    server: Any, tenants: Callable[[], Any], seconds: float, waits: bool, lines: list[str]
) -> None:
    """Until SIGTERM or Ctrl-C. A configuration that has become invalid leaves the last in force."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    complaint = None
    with contextlib.suppress(KeyboardInterrupt):
        if waits:
            server.wait_until_loaded()
        print(*lines, sep="\n", flush=True)
        while not threading.Event().wait(seconds if seconds > 0 else None):
            try:
                server.update(tenants())
                complaint = None
            except Exception as error:
                if str(error) != complaint:
                    terminal.report(error)
                complaint = str(error)
