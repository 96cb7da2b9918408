"""Write the modules of the `tf.*` namespace, which only import. Needs tailrace, not TensorFlow.

python tools/make_namespaces.py [--check]

`tailrace_tensors.nn.relu` becomes `tf.nn.relu`, and every other path that TensorFlow has to it.
"""

import collections
import importlib
import pkgutil
import sys
import textwrap
from pathlib import Path

import tailrace_tensors
from tailrace._names import aliases

ROOT = Path(__file__).parents[1] / "packages/tailrace/src/tailrace"
HEADER = "Written by tools/make_namespaces.py."
BY_HAND = ("compat", "raw_ops", "saved_model")
# The modules that supply a namespace, besides the one of its name in tailrace_tensors.
SOURCES = {
    "": ["tailrace_tensors", "tailrace_gradients", "tailrace_graphs", "tailrace_formats.dtypes"],
    "autodiff": ["tailrace_gradients"],
    "autograph": ["tailrace_graphs.autograph"],
    "autograph.experimental": ["tailrace_graphs.autograph"],
    "config": ["tailrace_graphs"],
    "data": ["tailrace_data"],
    "data.experimental": ["tailrace_data.experimental"],
    "distribute": ["tailrace_graphs.distribute"],
    "distribute.cluster_resolver": ["tailrace_graphs.distribute.cluster_resolver"],
    "distribute.experimental": ["tailrace_graphs.distribute.experimental"],
    "distribute.experimental.partitioners": ["tailrace_graphs.distribute.partitioners"],
    "dtypes": ["tailrace_formats.dtypes"],
    "dtypes.experimental": ["tailrace_formats.dtypes"],
    "errors": ["tailrace_base.errors"],
    "experimental": ["tailrace_filesystems"],
    "experimental.dlpack": ["tailrace_dlpack"],
    "io.gfile": ["tailrace_filesystems.gfile"],
    "test": ["tailrace_gradients.test"],
    "tpu.experimental": ["tailrace_graphs.distribute.experimental"],
    "train": ["tailrace_formats", "tailrace_formats.protos", "tailrace_graphs"],
    "train.experimental": ["tailrace_graphs"],
    "types.experimental": ["tailrace_graphs"],
    "types.experimental.distributed": ["tailrace_graphs.distribute"],
}
# Single names from elsewhere, and those that TensorFlow does not have.
OWN = {
    "register_kernel": ("tailrace_tensors.custom_ops", "register_kernel"),
    "experimental.to_jax": ("tailrace_graphs", "to_jax"),
    "OptionalSpec": ("tailrace_data", "OptionalSpec"),
    "io.TFRecordOptions": ("tailrace_data", "TFRecordOptions"),
    "io.TFRecordWriter": ("tailrace_data", "TFRecordWriter"),
    "config.experimental_connect_to_cluster": (
        "tailrace_graphs.distribute.experimental",
        "experimental_connect_to_cluster",
    ),
    "train.ClusterSpec": ("tailrace_graphs.distribute", "ClusterSpec"),
    "make_ndarray": ("tailrace_formats", "make_ndarray"),
}


def implemented():
    """For each of TensorFlow's paths that tailrace has, the module and name that supply it."""
    sources = collections.defaultdict(list, {key: list(value) for key, value in SOURCES.items()})
    for info in pkgutil.walk_packages(tailrace_tensors.__path__, "tailrace_tensors."):
        if "._" not in info.name:
            sources[info.name.partition(".")[2]].append(info.name)
    found = dict(OWN)
    for path, paths in aliases().items():
        namespace, _, name = path.rpartition(".")
        for source in sources.get(namespace, ()) if name else ():
            module = importlib.import_module(source)
            is_open = not source.startswith("tailrace_tensors")
            if hasattr(module, name) if is_open else name in module.__all__:
                found = dict.fromkeys(paths, (source, name)) | found | {path: (source, name)}
                break
    return {path: source for path, source in found.items() if not path.startswith(BY_HAND)}


def wrapped(opening, items, closing):
    if len(line := opening.removesuffix("(") + ", ".join(items) + closing.strip(")")) <= 100:
        return line
    body = textwrap.fill(", ".join(item.replace(" ", "~") for item in items) + ",", 96)
    return f"{opening}\n{textwrap.indent(body.replace('~', ' '), '    ')}\n{closing}"


def text(namespace, names, children):
    imports = collections.defaultdict(list)
    for name, (source, own_name) in sorted(names.items()):
        imports[source].append(name if name == own_name else f"{own_name} as {name}")
    package = f"tailrace.{namespace}".rstrip(".")
    lines = [
        f'"""`tf{"." * bool(namespace)}{namespace}`. {HEADER}"""\n',
        "# ruff: noqa: I001, RUF022, RUF100",
        "# fmt: off",
    ]
    lines += ["from typing import TYPE_CHECKING\n"] * bool(children or namespace)
    lines += ["from tailrace._names import fallback"] * bool(namespace)
    lines += [
        wrapped(f"from {source} import (", imports[source], ")") for source in sorted(imports)
    ]
    lines += [
        "",
        wrapped("__all__ = [", [f'"{name}"' for name in sorted([*names, *children])], "]"),
        "",
    ]
    if children:
        lines += [
            "if TYPE_CHECKING:",
            *(f"    from {package} import {child}" for child in children),
        ]
    if namespace:
        lines += [
            "else:" if children else "if not TYPE_CHECKING:",
            "    __getattr__ = fallback(__name__)",
        ]
    return "\n".join(lines) + "\n"


def files():
    spaces = collections.defaultdict(dict)
    for path, source in implemented().items():
        namespace, _, name = path.rpartition(".")
        spaces[namespace][name] = source
        while namespace:
            spaces[namespace := namespace.rpartition(".")[0]]
    for namespace, names in spaces.items():
        inner = [s for s in [*spaces, *BY_HAND] if s and s.rpartition(".")[0] == namespace]
        children = sorted(space.rpartition(".")[2] for space in inner)
        file = namespace.replace(".", "/") + ("/__init__.py" if children else ".py")
        yield ROOT / (file if namespace else "_top_level.pyi"), text(namespace, names, children)


def main():
    wanted = dict(files())
    present = {
        path: content
        for path in ROOT.rglob("*.py*")
        if path.suffix != ".pyc" and HEADER in (content := path.read_text())
    }
    if "--check" in sys.argv:
        sys.exit(
            None
            if wanted == present
            else "The tf namespace is stale: run tools/make_namespaces.py."
        )
    for path in present.keys() - wanted.keys():
        path.unlink()
    for path, content in wanted.items():
        if present.get(path) != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)


if __name__ == "__main__":
    main()
