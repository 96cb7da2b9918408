"""Measure gfile: locally beside TensorFlow, and on the stand-ins for S3 and GCS that the tests use.

python tools/benchmarks/files.py PYTHON_WITH_TENSORFLOW
"""

import argparse
import functools
import importlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
import zlib
from pathlib import Path

MIB = 1 << 20
LOCAL = {
    "1,000,000 lines of text": lambda g, top: sum(1 for _ in g.GFile(f"{top}/lines")),
    "1,000,000 lines of bytes": lambda g, top: sum(1 for _ in g.GFile(f"{top}/lines", "rb")),
    "listdir of 20,000 files": lambda g, top: len(g.listdir(f"{top}/many")),
    "walk of 20,000 files": lambda g, top: sum(len(f) for _, _, f in g.walk(f"{top}/many")),
    "glob of 20,000 files": lambda g, top: len(g.glob(f"{top}/many/*.txt")),
}


def child(python, *words, **options):
    command = [python, __file__, "--child", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def serve_local(module, top):
    """Time each row that standard input names."""
    gfile = importlib.import_module(module).io.gfile
    for row in sys.stdin:
        start = time.perf_counter()
        count = LOCAL[row.strip()](gfile, top)
        print(count, time.perf_counter() - start, flush=True)


def compare_locally(peer, top):
    (top / "lines").write_text("".join(f"line {n} of an ordinary length\n" for n in range(10**6)))
    (top / "many").mkdir()
    for number in range(20_000):
        (top / f"many/{number}.txt").touch()
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        child(sys.executable, "serve_local", "tailrace", top, **pipes) as ours,
        child(peer, "serve_local", "tensorflow", top, **pipes) as theirs,
    ):

        def ask(process, row):
            print(row, file=process.stdin, flush=True)
            return tuple(map(float, process.stdout.readline().split()))

        for row in LOCAL:
            turns = [(ask(ours, row), ask(theirs, row)) for _ in range(7)]
            assert all(a[0] == b[0] for a, b in turns)
            print(f"{row:28}{statistics.median(b[1] / a[1] for a, b in turns):6.2f}x TensorFlow")


def small_reads(path):
    from tailrace_filesystems import gfile

    draw = random.Random(0)
    with gfile.GFile(path, "rb") as file:
        for start in draw.sample(range(file.size() - 100), 10_000):
            file.seek(start)
            assert len(file.read(100)) == 100


def there_and_back(path, size):
    """Write and read a MiB at a time, and print this process's peak memory."""
    from tailrace_filesystems import gfile

    draw, written, read = random.Random(0), 0, 0
    with gfile.GFile(path, "wb") as file:
        for _ in range(int(size)):
            file.write(chunk := draw.randbytes(MIB))
            written = zlib.crc32(chunk, written)
    with gfile.GFile(path, "rb") as file:
        while chunk := file.read(MIB):
            read = zlib.crc32(chunk, read)
    assert read == written
    print(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def serve_ranges_from_a_copy(proxy):
    """The stand-ins read a whole object to serve any range of it and so crawl on a large one."""
    lock = threading.Lock()
    whole = functools.cache(lambda path: urllib.request.urlopen(proxy.url + path).read())

    class Handler(proxy.RequestHandlerClass):
        def do_GET(self):
            if "Range" not in self.headers:
                return self.forward()
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            with lock:
                data = whole(self.path)[first : last + 1]
            self.send_response_only(206)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write(data)

    proxy.RequestHandlerClass = Handler


def measure_store(scheme, size):
    sys.path.insert(0, str(Path(__file__).parents[2] / "packages/filesystems/tests"))
    import stores
    from tailrace_filesystems import write_bytes

    with stores.store(scheme) as proxy:
        write_bytes(path := f"{scheme}://{stores.BUCKET}/data", bytes(64 * MIB))
        proxy.reset()
        cache = {"GCS_READ_CACHE_MAX_SIZE_MB": "64", "GCS_READ_CACHE_BLOCK_SIZE_MB": "8"}
        with child(sys.executable, "small_reads", path, env=os.environ | cache) as process:
            assert process.wait() == 0
        blocks, others = len(proxy.ranges()), len(proxy.requests) - len(proxy.ranges())
        print(f"{scheme}: 10,000 reads within 8 blocks: {blocks} fetches, {others} other requests")
        serve_ranges_from_a_copy(proxy)
        patience = {"FSSPEC_S3": '{"config_kwargs": {"read_timeout": 600}}'}  # moto joins slowly.
        with child(
            sys.executable, "there_and_back", path, size, env=os.environ | patience
        ) as process:
            peak = int(process.stdout.read()) * 1024 / 1e6
        print(f"{scheme}: {size:,} MiB up and down: a peak of {peak:.0f} MB", flush=True)


def main():
    if sys.argv[1:2] == ["--child"]:
        return globals()[sys.argv[2]](*sys.argv[3:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="an interpreter that has TensorFlow")
    parser.add_argument("--mib", type=int, default=2048, help="the size of the large object")
    parser.add_argument("--only", choices=["local", "s3", "gs"])
    options = parser.parse_args()
    for part in [options.only] if options.only else ["local", "s3", "gs"]:
        if part == "local":
            with tempfile.TemporaryDirectory() as top:
                compare_locally(options.peer, Path(top))
        else:
            measure_store(part, options.mib)


if __name__ == "__main__":
    main()
