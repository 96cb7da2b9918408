"""Rewrite the list of supported ops in docs/compatibility.md, between its two markers."""

import argparse
import collections
import sys
import textwrap
from pathlib import Path

from tailrace_graphs import supported_ops
from tailrace_tensors.extend import kernels

PAGE = Path(__file__).resolve().parents[1] / "docs" / "compatibility.md"
MARKER = "<!-- ops -->"


def op_list() -> str:
    """The ops by the folder of their kernel. The graph compiler itself runs those with none."""
    groups = collections.defaultdict(list)
    for op in sorted(supported_ops()):
        if kernel := kernels().get(op):
            folder = kernel.function.__module__.partition("._kernels.")[2].partition(".")[0]
            groups[folder or "datasets"].append(op + "†" * (kernel.runs in ("host", "resource")))
        else:
            groups["graph structure"].append(op)
    paragraphs = [
        f"tailrace runs {len(supported_ops())} ops. Those marked † run on the host only, between "
        "compiled segments. `tools/make_op_list.py` writes this list.",
        *(f"**{name}** ({len(ops)}): {', '.join(ops)}" for name, ops in sorted(groups.items())),
    ]
    text = "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in paragraphs)
    return text.replace(" _", " \\_").replace("\n_", "\n\\_")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; fail if it is stale")
    check = parser.parse_args().check
    parts = PAGE.read_text("utf-8").split(MARKER)
    if len(parts) != 3:
        sys.exit(f"docs/{PAGE.name} needs {MARKER} twice, but has it {len(parts) - 1} times.")
    before, old, after = parts
    new = f"\n\n{op_list()}\n\n"
    if not check:
        PAGE.write_text(MARKER.join([before, new, after]), "utf-8", newline="\n")
    elif new != old:
        sys.exit(f"The op list in docs/{PAGE.name} is stale: run tools/make_op_list.py.")


if __name__ == "__main__":
    main()
