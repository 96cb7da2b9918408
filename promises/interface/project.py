"""What a package offers outside its modules: extras, entry points, commands and settings."""

import importlib
import re
from collections.abc import Iterator
from typing import Any

import typer

from interface import Interface
from workspace import Package


def _option(option: Any) -> str:
    if option.required:
        return "required option"
    if option.is_flag:
        return f"switch (value={option.default!r})"
    return f"{'repeatable ' * option.multiple}option (value={option.default!r})"


def command(name: str, found: Any) -> Interface:
    """A command and its subcommands. Positional arguments are written as Python's would be."""
    arguments = [
        "*" * (p.nargs < 0) + p.name + f"={p.default!r}" * (not p.required and p.nargs > 0)
        for p in found.params
        if p.param_type_name == "argument"
    ]
    arguments.insert(fixed := sum(not word.startswith("*") for word in arguments), "/")
    interface = {(name, ""): f"command ({', '.join(arguments[not fixed :])})"}
    for flag in found.context_settings.get("help_option_names", ()):
        interface[name, flag] = "switch"
    for option in (p for p in found.params if p.param_type_name == "option"):
        interface |= {(name, flag): _option(option) for flag in option.opts + option.secondary_opts}
    for word, subcommand in getattr(found, "commands", {}).items():
        interface |= command(f"{name} {word}", subcommand)
    return interface


def _script(name: str, target: str) -> Interface:
    module = importlib.import_module(target.partition(":")[0])
    for value in vars(module).values():
        if isinstance(value, typer.Typer):
            return command(f"$ {name}", typer.main.get_command(value))
    raise LookupError(f"Cannot read the flags of {name}: {module.__name__} has no Typer app.")


def _looked_up(source: str) -> Iterator[tuple[str, str]]:
    """The groups of entry points and the environment variables that a source file reads."""
    for group in re.findall(r"entry_points\(\s*group=([^,)\s]+)", source):
        if group.isidentifier():
            group = re.search(rf"^{group} = (\S+)", source, re.MULTILINE)[1]
        yield f"entry-point group {group[1:-1]}", "read"
    for variable in re.findall(r'"(TAILRACE_[A-Z_]+)"', source):
        yield f"environment variable {variable}", "read"


def project(package: Package) -> Interface:
    names = {f"extra {extra}": "offered" for extra in package.extras}
    for group, points in package.project.get("entry-points", {}).items():
        names |= {f"entry point {group} {name}": "offered" for name in points}
    for file in (*package.folder.glob("src/**/*.py"), *package.folder.glob("native/**/*.c")):
        names.update(_looked_up(file.read_text("utf-8")))
    interface = {(name, ""): detail for name, detail in names.items()}
    for name, target in package.project.get("scripts", {}).items():
        interface |= _script(name, target)
    return interface
