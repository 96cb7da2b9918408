"""The commands' flags, and how a failure becomes a message and an exit code.

Each command imports its own code, so that `--help` needs neither NumPy nor protobuf.
"""

import contextlib
import functools
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import tailrace
import tailrace_sandbox
from tailrace._cli.commands import serve
from tailrace._cli.flags import SANDBOX, AllowedOps, Debug, Without, flag
from tailrace._cli.outputs import terminal
from tailrace._cli.pool import address

app = typer.Typer(
    help="Inspect, scan, run, serve, time and strip TensorFlow models, without TensorFlow.",
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_ROWS, _RAY, _LEGACY = "Data sets", "On Ray", "As in saved_model_cli"
_PART_ROWS = 8192
_REFUSED = 3


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tailrace {getattr(tailrace, '__version__')}")  # noqa: B009
        raise typer.Exit


Model = Annotated[
    str | None,
    typer.Argument(metavar="MODEL", help="A SavedModel, frozen graph, .meta file or checkpoint."),
]
Folder = Annotated[str | None, flag("--dir", "The model. Prints in its layout.", "DIR", _LEGACY)]
Tags = Annotated[str | None, flag("--tags --tag_set", "A MetaGraph's tags, with commas.", "TAGS")]
Signature = Annotated[
    str | None, flag("--signature --signature_def -s", "A SavedModel's signature.", "NAME")
]
Fetches = Annotated[
    list[str] | None, flag("--fetch", "A graph's tensor to compute. Repeatable.", "TENSOR")
]
Inputs = Annotated[
    list[str] | None,
    flag("--input -i", "JSON, text or a file (.npy, image, .wav). Repeatable.", "NAME=VALUE"),
]
Precision = Annotated[
    str, flag("--precision", "float32, or bf16 to round products' factors.", "NAME")
]
AsJson = Annotated[bool, flag("--json", "Print JSON.")]


def _path(model: str | None, folder: str | None) -> str:
    if (model is None) == (folder is None):
        raise typer.BadParameter("give the model once: as MODEL, or with --dir.")
    return model or folder or ""


def _model(model: str | None, folder: str | None, tags: str | None) -> Any:
    path = _path(model, folder)
    from tailrace._cli.models import Model

    return Model(path, tags)


def _is_rounded(precision: str) -> bool:
    if (name := precision.lower()) not in ("float32", "f32", "fp32", "bfloat16", "bf16"):
        raise typer.BadParameter(f"--precision must be float32 or bf16, but is {precision!r}.")
    return name.startswith("b")


def _refuse_both(**flags: object) -> None:
    if all(flags.values()):
        raise typer.BadParameter(f"--{' and --'.join(flags)} cannot be used together.")


def _require(needed: str, is_given: object, **flags: object) -> None:
    for name, value in flags.items():
        if value is not None and not is_given:
            raise typer.BadParameter(f"--{name.replace('_', '-')} needs {needed}.")


@app.callback()
def _options(
    version: Annotated[
        bool, flag("--version", "Print the version.", callback=_print_version, is_eager=True)
    ] = False,
    debug: Debug = False,
) -> None:
    """`main` looks for --debug itself, wherever it stands."""


@app.command()
def show(
    model: Model = None,
    signature: Signature = None,
    tags: Tags = None,
    as_json: AsJson = False,
    folder: Folder = None,
    everything: Annotated[bool, flag("--all", "Print every signature.", "", _LEGACY)] = False,
    list_ops: Annotated[bool, flag("--list_ops", "Print the ops used.", "", _LEGACY)] = False,
    plan: Annotated[
        str | None, flag("--plan", "Draw what is compiled, what is not, and why.", "FILE.svg")
    ] = None,
    fetches: Fetches = None,
    debug: Debug = False,
) -> None:
    """List a model's signatures and variables, and say whether it can run."""
    _refuse_both(signature=signature, fetch=fetches)
    _refuse_both(plan=plan, json=as_json)
    if fetches and plan is None:
        raise typer.BadParameter("--fetch says what to draw, so it needs --plan.")
    if plan is not None and not plan.lower().endswith(".svg"):
        raise typer.BadParameter("--plan must end in .svg.")
    opened = _model(model, folder, tags)
    if plan:
        from tailrace._cli import calls, places
        from tailrace._cli.commands import draw_plan

        parts = calls.load(opened, signature, fetches or [], []).outline()
        with places.replacing(places.place(plan)) as draft:
            title = " ".join([opened.path, *filter(None, [signature]), *(fetches or [])])
            draft.write_bytes(draw_plan.svg(title, parts))
        terminal.plain([f"Wrote {plan}. {draw_plan.summary(parts)}"])
    elif (folder or everything or list_ops) and opened.kind == "saved_model" and not as_json:
        from tailrace._cli.commands import legacy_show

        terminal.plain(legacy_show.lines(opened, signature, everything, list_ops))
    else:
        from tailrace._cli.commands import show

        report = show.describe(opened, signature)
        terminal.print_json(report) if as_json else terminal.styled(show.lines(report))


@app.command(cls=address.Command)
def run(
    model: Model = None,
    inputs: Inputs = None,
    signature: Signature = None,
    fetches: Fetches = None,
    tags: Tags = None,
    output: Annotated[
        str | None,
        flag("--output -o", "An .npz, .jsonl, .csv or .parquet file; or a folder.", "PATH"),
    ] = None,
    rows: Annotated[
        str | None, flag("--rows", "CSV, JSON Lines, Parquet or TFRecord files.", "GLOB", _ROWS)
    ] = None,
    batch_size: Annotated[int, flag("--batch-size", "Rows in a call.", "N", _ROWS, min=1)] = 64,
    columns: Annotated[
        list[str] | None,
        flag("--columns", "The columns that make an input. Repeatable.", "NAME=A,B", _ROWS),
    ] = None,
    decimal: Annotated[
        str | None, flag("--decimal", "A CSV's decimal mark: . or ,", "MARK", _ROWS)
    ] = None,
    keys: Annotated[
        list[str] | None, flag("--key", "A column to carry over. Repeatable.", "COLUMN", _ROWS)
    ] = None,
    rows_format: Annotated[
        str | None, flag("--rows-format", "If the files' names do not tell it.", "FORMAT", _ROWS)
    ] = None,
    output_format: Annotated[
        str | None, flag("--output-format", "In a folder: jsonl, csv or parquet.", "FORMAT", _ROWS)
    ] = None,
    part_rows: Annotated[
        int | None,
        flag("--part-rows", f"In each file of a folder: {_PART_ROWS}.", "N", _ROWS, min=1),
    ] = None,
    ray: Annotated[
        str | None, flag("--ray", "Run on HOST:PORT, auto, or else a new Ray.", "[ADDRESS]", _RAY)
    ] = None,
    actors: Annotated[
        int | None, flag("--actors", "By default, as many as fit.", "N", _RAY, min=1)
    ] = None,
    gpus: Annotated[
        float | None, flag("--gpus", "For each actor, such as 1 or 0.5.", "N", _RAY, min=0)
    ] = None,
    sandbox: Annotated[
        bool, flag("--sandbox", "Scan the model, and run it confined.", "", SANDBOX)
    ] = False,
    memory_mb: Annotated[
        float | None, flag("--memory-mb", "Its memory: by default 4096.", "N", SANDBOX)
    ] = None,
    timeout: Annotated[
        float | None, flag("--timeout", "For loading, and each call: 60.", "SECONDS", SANDBOX)
    ] = None,
    cpus: Annotated[
        int | None, flag("--cpus", "How many it, or an actor, has.", "N", SANDBOX)
    ] = None,
    allow_ops: AllowedOps = None,
    without: Without = None,
    folder: Folder = None,
    files: Annotated[str, flag("--inputs", ".npy and .npz files.", "NAME=FILE;..", _LEGACY)] = "",
    expressions: Annotated[
        str, flag("--input_exprs", "Literals, or such as np.ones(3).", "NAME=EXPR;..", _LEGACY)
    ] = "",
    examples: Annotated[
        str, flag("--input_examples", "Lists of tf.Examples, as dicts.", "NAME=LIST;..", _LEGACY)
    ] = "",
    outdir: Annotated[
        str | None, flag("--outdir", "Save each output as an .npy file.", "DIR", _LEGACY)
    ] = None,
    overwrite: Annotated[bool, flag("--overwrite", "Replace such files.", "", _LEGACY)] = False,
    precision: Precision = "float32",
    debug: Debug = False,
) -> None:
    """Run a model, and print one JSON object of its outputs by name."""
    _refuse_both(signature=signature, fetch=fetches)
    _refuse_both(rows=rows, outdir=outdir)
    _refuse_both(output=output, outdir=outdir)
    if decimal not in (None, ".", ","):
        raise typer.BadParameter(f"--decimal must be . or , but is {decimal!r}.")
    if rows == "":
        raise typer.BadParameter("--rows is empty. Give a file, a folder or a glob.")
    if (columns or decimal) and not rows:
        raise typer.BadParameter("--columns and --decimal describe the file given to --rows.")
    _refuse_both(sandbox=sandbox, fetch=fetches)
    _refuse_both(precision=(is_rounded := _is_rounded(precision)), sandbox=sandbox)
    _refuse_both(sandbox=sandbox, ray=ray)
    _require("--rows", rows, key=keys, rows_format=rows_format, ray=ray)
    _require("--ray", ray, actors=actors, gpus=gpus)
    limits = {"memory_mb": memory_mb, "seconds": timeout, "cpus": None if ray else cpus}
    limits = {name: value for name, value in limits.items() if value is not None}
    if (limits or allow_ops or without) and not sandbox:
        raise typer.BadParameter(
            "limits, --allow-op and --without have effect only with --sandbox."
        )
    from tailrace._cli import places, sandboxed
    from tailrace._cli.commands import run, run_rows
    from tailrace._cli.inputs import arguments, sources
    from tailrace._cli.inputs.tables.reader import Size
    from tailrace._cli.jobs import Job
    from tailrace._cli.outputs import folders, targets
    from tailrace._cli.pool import cluster, pipeline

    path, target = _path(model, folder), targets.target(output, output_format, bool(rows))
    file, parts = (None, target) if isinstance(target, folders.Folder) else (target, None)
    for_parts = {"output_format": output_format, "part_rows": part_rows, "ray": ray}
    _require("a folder as --output, such as results/", parts, **for_parts)
    if parts and overwrite:
        raise typer.BadParameter("--overwrite does not empty a folder of results. Give a new one.")
    if keys and file and file.suffix.lower() == ".npz":
        raise typer.BadParameter("an .npz cannot hold --key. Write .jsonl, .csv or .parquet.")
    pool = None if ray is None else cluster.pool(ray, actors, cpus, gpus)
    tables = sources.find(rows, rows_format) if rows else []
    if file and any(places.is_same(file, table.path) for table in tables):
        raise typer.BadParameter("--output would replace the file given to --rows.")
    if parts:
        parts.require_empty()
    given = arguments.Arguments(inputs or [], files, expressions, examples)
    fed = given.names(columns or [])
    load = functools.partial(run.load, path, tags, signature, fetches or [], fed, is_rounded)
    with contextlib.ExitStack() as stack:
        if sandbox:
            opened = sandboxed.open_model(path, tags, limits, allow_ops, without)
            call = sandboxed.call_of(stack.enter_context(opened), signature)
        else:
            if pool:  # This copy only tells what the model takes. The GPUs are for the actors.
                stack.enter_context(cluster.environment(JAX_PLATFORMS="cpu"))
            call = load()
        arrays = given.arrays(call.inputs)
        if not rows:
            results = None if outdir is None else places.place(outdir)
            return run.run(call, arrays, file, results, overwrite, is_legacy=bool(folder))
        wanted = run_rows.wanted(call, arrays, columns or [], keys or [], decimal)
        size = Size.of((part_rows or _PART_ROWS) if parts else batch_size, batch_size)
        job = Job(len(tables), wanted, size, arrays)
        if not parts:
            return run_rows.stream(call, job, tables, file)
        if not pool:
            return run_rows.fill(parts, tables, job.run_all(call, tables, parts))
    del call
    run_rows.fill(parts, tables, pipeline.run(pool, job, load, tables, parts))


app.command(cls=serve.Command)(serve.serve)


@app.command()
def scan(
    model: Model = None,
    tags: Tags = None,
    allow_ops: AllowedOps = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """List what a model can do outside itself. Exits with 3 if it can do anything."""
    if model is None:
        raise typer.BadParameter("give the MODEL to scan.")
    from tailrace._cli.commands import scan
    from tailrace._cli.models import listed

    report = tailrace_sandbox.scan(model, listed(tags), allowed := listed(*allow_ops or []) or ())
    if as_json:
        terminal.print_json(report.to_json())
    else:
        terminal.styled(scan.lines(model, report, allowed))
    raise typer.Exit(0 if report.ok else _REFUSED)


@app.command()
def doctor(as_json: AsJson = False, debug: Debug = False) -> None:
    """Show this machine's devices, and the protections that a sandbox has on it."""
    from tailrace._cli.commands import doctor

    report = doctor.examine()
    terminal.print_json(report) if as_json else terminal.styled(doctor.lines(report))


@app.command()
def bench(
    model: Model = None,
    inputs: Inputs = None,
    signature: Signature = None,
    fetches: Fetches = None,
    tags: Tags = None,
    batch_size: Annotated[int, flag("--batch-size", "Of made-up inputs.", "N", min=1)] = 1,
    seconds: Annotated[float, flag("--seconds", "How long to time steady calls.", "S", min=0)] = 2,
    profile: Annotated[bool, flag("--profile", "Give the time by segment and host op.")] = False,
    precision: Precision = "float32",
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Time loading, the first call and steady calls. Numeric inputs left out are made up."""
    _refuse_both(signature=signature, fetch=fetches)
    from tailrace._cli.commands import bench

    report = bench.measure(
        lambda: _model(model, None, tags),
        signature,
        fetches or [],
        inputs or [],
        batch_size,
        seconds,
        profile,
        _is_rounded(precision),
    )
    terminal.print_json(report) if as_json else terminal.plain(bench.lines(report))


@app.command()
def strip(
    source: Annotated[str, typer.Argument(metavar="IN", help="A SavedModel or a frozen graph.")],
    target: Annotated[str, typer.Argument(metavar="OUT", help="A new folder or file.")],
    debug: Debug = False,
) -> None:
    """Copy a model without its Assert, CheckNumerics and Print ops."""
    from tailrace._cli.commands import strip

    terminal.plain(strip.lines(strip.copy(_model(source, None, None), target), target))


@app.command(
    "exec", context_settings={"allow_interspersed_args": False, "ignore_unknown_options": True}
)
def exec_(
    words: Annotated[list[str], typer.Argument(metavar="SCRIPT|-m MODULE [ARGS]...")],
) -> None:
    """Run a Python program, and those that it starts, with `import tensorflow` giving tailrace."""
    folder = os.path.join(os.path.dirname(tailrace.__file__), "_stand_in")
    paths = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    os.execve(sys.executable, [sys.executable, *words], os.environ | {"PYTHONPATH": paths})


@app.command("c-api")
def c_api(
    cflags: Annotated[bool, flag("--cflags", "Print the compiler's flags.")] = False,
    libs: Annotated[bool, flag("--libs", "Print the linker's flags.")] = False,
    libdir: Annotated[bool, flag("--libdir", "Print the folder of libtensorflow.")] = False,
    debug: Debug = False,
) -> None:
    """Tell how to build a program on tailrace's libtensorflow."""
    if not (cflags or libs or libdir):
        raise typer.BadParameter("give --cflags, --libs or --libdir.")
    try:
        import tailrace_c
    except ModuleNotFoundError:
        raise OSError("libtensorflow is in tailrace-c-api-shim, which is not installed.") from None
    folder = tailrace_c.library_dir()
    words = [f"-I{tailrace_c.include_dir()}"] * cflags
    words += [f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltensorflow"] * libs
    print(*words, *[folder] * libdir)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 for success, 1 for a failure, 2 for wrong usage, 3 if refused."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    terminal.use_utf8()
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # To remove partial files.
    try:
        typer.main.get_command(app).main(words, prog_name="tailrace")
    except Exception as error:
        if "--debug" in words:
            raise
        terminal.report(error)
        sys.exit(_REFUSED if isinstance(error, tailrace_sandbox.RefusedError) else 1)
    finally:
        signal.signal(signal.SIGTERM, before)
