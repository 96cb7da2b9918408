"""Rewrite the table of TensorFlow's public names in docs/migrating.md, after its marker."""

import collections
import functools
import sys
from pathlib import Path

import tailrace
from tailrace._names import aliases

PAGE = Path(__file__).resolve().parents[1] / "docs" / "migrating.md"
MARKER = "<!-- names -->"
ELSEWHERE = ("compat.v1.", "compat.v2.", "keras", "raw_ops.")
MOST_LISTED = 60


def exists(path):
    try:
        functools.reduce(getattr, path.split("."), tailrace)
    except AttributeError:
        return False
    return True


def listed(names):
    return " ".join(f"`{name}`" for name in names)


def table():
    spaces = collections.defaultdict(dict)
    for path in sorted(aliases()):
        if not (path.endswith(".") or path.startswith(ELSEWHERE)):
            space, _, name = f"tf.{path}".rpartition(".")
            spaces[space][name] = exists(path)
    counts = [found for names in spaces.values() for found in names.values()]
    lines = [
        f"tailrace has {sum(counts):,} of TensorFlow's {len(counts):,} public names, not counting "
        "`compat.v1`, `raw_ops` and Keras.\n`tools/make_name_table.py` writes this.\n",
        "| Namespace | Has | Lacks |\n|---|---|---|",
    ]
    for space, names in sorted(spaces.items()):
        there, missing = ([name for name in names if names[name] is x] for x in (True, False))
        is_mostly_missing = len(missing) > max(len(there), MOST_LISTED)
        lacks = f"All but {listed(there)}" if is_mostly_missing else listed(missing)
        lines += [f"| `{space}` | {len(there)} of {len(names)} | {lacks} |"] * bool(there)
    absent = sorted(space for space, names in spaces.items() if not any(names.values()))
    return "\n".join([*lines, f"\nIt has nothing of {listed(absent)}.\n"])


def main():
    before = (old := PAGE.read_text("utf-8")).partition(MARKER)[0]
    new = f"{before}{MARKER}\n\n{table()}"
    if "--check" not in sys.argv:
        PAGE.write_text(new, "utf-8", newline="\n")
    elif new != old:
        sys.exit(f"The table in docs/{PAGE.name} is stale: run tools/make_name_table.py.")


if __name__ == "__main__":
    main()
