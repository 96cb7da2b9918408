"""The server under load on 127.0.0.1: throughput, memory, version swaps and a troubled neighbour.

python tools/benchmarks/serving.py MLP_SAVED_MODEL PYTHON

PYTHON needs TensorFlow, aiohttp and uvloop.
The load comes from this process, on the same cores. Each connection sends one row at a time.
"""

import asyncio
import contextlib
import functools
import json
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import uvloop

import tailrace as tf
from tailrace_serving import hash_key

CONNECTIONS, TURNS, SECONDS = 32, 5, 3
# TensorFlow behind the same libraries. It is called on the loop, or else on a pool of threads.
PEER = """
import asyncio, json, sys, uvloop, numpy as np, tensorflow as tf
from aiohttp import web
function = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
[name] = function.structured_input_signature[1]
def predict(body):
    [y] = function(**{name: tf.constant(np.array(json.loads(body)["instances"], "f4"))}).values()
    return json.dumps({"predictions": y.numpy().tolist()}).encode()
async def handle(request):
    body = await request.read() or b'{"instances": [[%s0]]}' % (b"0," * 63)
    on_loop = "loop" in request.path
    return web.Response(body=predict(body) if on_loop else await asyncio.to_thread(predict, body))
async def main():
    await (runner := web.ServerRunner(web.Server(handle, access_log=None))).setup()
    await web.TCPSite(runner, "127.0.0.1", int(sys.argv[2])).start()
    await asyncio.Event().wait()
uvloop.run(main())
"""
ROW = {"instances": np.random.default_rng(0).normal(size=(1, 64)).round(6).tolist()}


async def ask(port, model, body, goes_on, key=""):
    """The status and the seconds of each request, on one connection."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    text, found = json.dumps(body), []
    head = f"POST /v1/models/{model}:predict HTTP/1.1\r\nHost: x\r\nX-Api-Key: {key}\r\n"
    request = f"{head}Content-Length: {len(text)}\r\n\r\n{text}".encode()
    while goes_on(len(found)):
        began = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"Length: (\d+)", head)[1]))
        found.append((int(head[9:12]), time.perf_counter() - began))
    writer.close()
    return found


def during(seconds):
    deadline = time.perf_counter() + seconds
    return lambda _: time.perf_counter() < deadline


async def load(port, model, goes_on):
    parts = await asyncio.gather(*(ask(port, model, ROW, goes_on) for _ in range(CONNECTIONS)))
    return [item for part in parts for item in part]


@contextlib.asynccontextmanager
async def running(*words, model="m", key=""):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(word).replace("PORT", str(port)) for word in words]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                await asyncio.sleep(0.2)
                with contextlib.suppress(ConnectionError):
                    if (await ask(port, model, ROW, lambda count: not count, key))[0][0] == 200:
                        break
            yield port, process.pid
        finally:
            process.terminate()


serve = functools.partial(
    running, sys.executable, "-m", "tailrace", "serve", "--port=0", "--rest_api_port=PORT"
)


def children(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in files for child in file.read_text().split()]


def resident(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def rate(port, model):
    statuses = [status for status, _ in await load(port, model, during(SECONDS))]
    assert set(statuses) == {200}
    return len(statuses) / SECONDS


async def throughput(mlp, peer):
    async with (
        serve(mlp, "--model_name=m", "--enable_batching") as (batched, pid),
        serve(mlp, "--model_name=m") as (plain, _),
        running(peer, "-c", PEER, mlp, "PORT") as (theirs, _),
    ):
        ways = {"batched": (batched, "m"), "unbatched": (plain, "m")}
        ways |= {"TensorFlow on the loop": (theirs, "loop"), "on threads": (theirs, "threads")}
        _, *turns = [[await rate(*way) for way in ways.values()] for _ in range(TURNS + 1)]
        for name, rates in zip(ways, zip(*turns)):
            print(f"{name}: {statistics.median(rates):.0f} requests a second")
        ratio = statistics.median(turn[0] / max(turn[2:]) for turn in turns)
        print(f"batched over the better of TensorFlow's: {ratio:.2f}x")
        for count in (0, 100_000, 100_000):
            await load(batched, "m", lambda sent, count=count: sent < count // CONNECTIONS)
            sizes = ", ".join(f"{resident(x):.1f}" for x in (pid, *children(pid)))
            print(f"after {count} more requests, server and worker: {sizes} MiB")


async def swaps(mlp, folder):
    shutil.copytree(mlp, folder / "1")
    async with serve(folder, "--model_name=m", "--enable_batching") as (port, pid):
        seen = set(children(pid))
        asking = asyncio.create_task(load(port, "m", lambda _: len(seen) < 6 or children(pid)[1:]))
        for version in range(2, 7):
            await asyncio.to_thread(shutil.copytree, mlp, folder / str(version))
            while len(now := children(pid)) > 1 or set(now) <= seen:
                await asyncio.sleep(0.1)
            seen |= set(now)
        statuses = [status for status, _ in await asking]
    print(f"5 swaps: {len(statuses) - statuses.count(200)} of {len(statuses)} requests failed")


async def neighbours(mlp, folder):
    def trouble(n):
        endless = tf.while_loop(lambda i: i < 0, lambda i: [i // 2], [n[0]])[0]
        return tf.reduce_sum(tf.cumsum(tf.range(endless)))[None]

    function = tf.function(trouble, [tf.TensorSpec([None], tf.int64)])
    tf.saved_model.save(tf.Module(), str(folder / "trouble"), function)
    first, second = sorted(os.sched_getaffinity(0))[:2]
    (file := folder / "tenants.toml").write_text(
        f"[tenants.calm]\nkeys = ['{hash_key('c')}']\ncpus = [{first}]\nowns.m = '{mlp}'\n"
        f"[tenants.wild]\nkeys = ['{hash_key('w')}']\ncpus = [{second}]\nowns.m = 'trouble'\n"
        "seconds = 4\nmemory_mb = 1000\n"
    )
    async with serve(f"--tenants_file={file}", key="c") as (port, pid):

        async def wild(n, goes_on):
            return {status for status, _ in await ask(port, "m", {"instances": [n]}, goes_on, "w")}

        async def killing(goes_on):
            while goes_on(0):
                for child in children(pid):
                    with contextlib.suppress(ProcessLookupError):
                        if os.sched_getaffinity(child) == {second}:
                            os.kill(child, signal.SIGKILL)
                await asyncio.sleep(3)

        cases = {
            "quiet": lambda _: asyncio.sleep(0),
            "loops": functools.partial(wild, -1),
            "exhausts its memory": functools.partial(wild, 10**8),
            "is killed": killing,
        }
        await ask(port, "m", ROW, during(SECONDS), "c")
        for name, case in cases.items():
            while await wild(1, lambda count: not count) != {200}:
                await asyncio.sleep(1)
            goes_on = during(8)
            found, theirs = await asyncio.gather(ask(port, "m", ROW, goes_on, "c"), case(goes_on))
            statuses, seconds = zip(*found)
            print(
                f"neighbour {name} {theirs or ''}: p99 {np.quantile(seconds, 0.99) * 1e3:.2f} ms, "
                f"{len(statuses) - statuses.count(200)} of {len(statuses)} requests failed"
            )


async def main(mlp, peer):
    await throughput(mlp, peer)
    for part in swaps, neighbours:
        with tempfile.TemporaryDirectory() as folder:
            await part(Path(mlp).resolve(), Path(folder))


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
