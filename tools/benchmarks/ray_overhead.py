"""The time of `tailrace run --rows --ray`, as a ratio to that of the same command without Ray.

Run it in a network that has only loopback, as `nox -s bench` does:

unshare --net --map-root-user sh -c 'ip link set lo up && python tools/benchmarks/ray_overhead.py'
"""

import argparse
import os
import pickle
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tailrace._cli.inputs import rows, sources
from tailrace._cli.inputs.tables.reader import Size, Wanted
from tailrace._cli.ports import Port
from tailrace_formats import dtypes

DIGITS = Path(__file__).resolve().parents[2] / "examples/digits"


def write(path, count):
    """The example's digits, over and over, each with a key."""
    header, *lines = (DIGITS / "samples/digits.csv").read_text().splitlines()
    with path.open("w") as file:
        file.write(f"key,{header}\n")
        file.writelines(f"{n:07},{lines[n % len(lines)]}\n" for n in range(count))


def seconds(table, flags):
    """From the command's start to its exit."""
    with tempfile.TemporaryDirectory() as output:
        words = ["run", DIGITS / "model", "-s", "pixels", "--rows", table, "--key", "key"]
        start = time.perf_counter()
        command = [sys.executable, "-m", "tailrace", *words, "--output", f"{output}/", *flags]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start


def cutting_seconds(table):
    """The part of the work on one file that no pool can share."""
    wanted = Wanted({"pixels": Port(dtypes.uint8, (None, 64))}, keys=["key"])
    start = time.perf_counter()
    for piece in rows.pieces(*sources.find(str(table), None), wanted, Size(8192, 64)):
        pickle.dumps(piece)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 1_000_000])
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("this network has more than loopback.")
    cores = len(os.sched_getaffinity(0))
    sides = {"one process": []}
    sides |= {f"Ray, --actors {n}": ["--ray", "--actors", str(n)] for n in sorted({1, cores})}
    with tempfile.TemporaryDirectory() as folder:
        for count in options.rows:
            write(table := Path(folder, "rows.csv"), count)
            # The machine's speed drifts, so the sides take turns.
            turns = [
                [seconds(table, side) for side in sides.values()] for _ in range(options.turns)
            ]
            medians = list(map(statistics.median, zip(*turns)))
            for label, median in zip(sides, medians):
                print(f"{count:,} rows, {label}: {median:.1f} s, {median / medians[0]:.2f} times")
        print(f"Cutting the file: {cutting_seconds(table) / medians[0]:.0%} of one process's time")


if __name__ == "__main__":
    main()
