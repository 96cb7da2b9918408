"""`--ray` with no address: its processes, and what happens when they are killed."""

import contextlib
import glob
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from row_files import FORMATS, answers, contents, finished, numbered, save
from tailrace_filesystems import files_in, gfile


def family(process):
    """The title of each live process that a command has started, by its id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            title = (folder / "cmdline").read_text()
            if title and os.getsid(int(folder.name)) == process.pid:
                found[int(folder.name)] = title
    return found


def midway(process, title, name, offset):
    """The processes with some title that have a file open, and are past an offset in it."""
    for pid in (pid for pid, found in family(process).items() if found.startswith(title)):
        with contextlib.suppress(OSError):
            for link in Path(f"/proc/{pid}/fd").iterdir():
                if link.readlink().match(name):
                    position = Path(f"/proc/{pid}/fdinfo/{link.name}").read_text().split()[1]
                    yield from [pid] * (int(position) > offset)


def writers(process):
    return list(midway(process, "ray::MapWorker", "part-*", 0))


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def kill_four(find):
    killed = set()
    for _ in range(4):
        (victim,) = eventually(lambda: set(find()) - killed)
        os.kill(victim, signal.SIGKILL)
        killed.add(victim)


def test_a_million_rows_with_an_actor_killed_midway(start, run):
    save("a.csv", numbered(range(10**6)))
    process = start("tf2 --rows a.csv --key id -o out --ray --actors 2")
    eventually(lambda: len(glob.glob("out/part-*")) >= 50, 600)
    victim, _ = eventually(lambda: len(busy := writers(process)) == 2 and busy)
    os.kill(victim, signal.SIGKILL)
    assert not os.path.exists("out/_SUCCESS")
    errors = process.communicate(timeout=600)[1]
    assert process.returncode == 0, errors
    assert run("tf2 --rows a.csv --key id -o alone")[0] == 0
    assert contents("out") == contents("alone")
    assert finished("out") == list(answers(range(10**6)))
    eventually(lambda: not family(process), 10)


def test_a_killed_reader_loses_and_repeats_no_row(start):
    save("a.csv", numbered(range(100_000)))
    process = start("tf2 --rows a.csv --key id -o out --ray --part-rows 512")
    (reader,) = eventually(lambda: list(midway(process, "ray::FlatMap", "a.csv", 500_000)))
    os.kill(reader, signal.SIGKILL)
    errors = process.communicate(timeout=600)[1]
    assert process.returncode == 0, errors
    assert finished("out") == list(answers(range(100_000)))


def test_a_reader_that_fails_when_it_is_run_again_ends_the_run(start):
    save("a.csv", numbered(range(100_000)))
    process = start("tf2 --rows a.csv -o out --ray --part-rows 512")
    (reader,) = eventually(lambda: list(midway(process, "ray::FlatMap", "a.csv", 500_000)))
    os.remove("a.csv")
    os.kill(reader, signal.SIGKILL)
    errors = process.communicate(timeout=600)[1]
    assert (process.returncode, os.path.exists("out/_SUCCESS")) == (1, False), errors
    assert "a.csv" in errors.splitlines()[-1]


def test_a_file_that_kills_every_reader_ends_the_run(start):
    os.mkfifo("a.csv")
    with open("a.csv", "r+b", buffering=0):  # Its readers wait for rows that never come.
        process = start("tf2 --rows a.csv -o out --ray --actors 1")
        kill_four(lambda: midway(process, "ray::FlatMap", "a.csv", -1))
        (message,) = process.communicate(timeout=600)[1].splitlines()
    assert message == "AbortedError: a.csv: 4 readers died on this file."


def test_rows_that_kill_every_actor_end_the_run(start):
    save("a.csv", numbered(range(64_000)))
    process = start("tf2 --rows a.csv -o out --ray --actors 1 --part-rows 64000")
    kill_four(lambda: writers(process))
    (message,) = process.communicate(timeout=600)[1].splitlines()
    assert message.startswith("AbortedError: a.csv, rows 2 to 64001: 4 actors died")
    assert (process.returncode, os.listdir("out")) == (1, [])


@pytest.mark.parametrize(
    ("number", "moment"),
    [(signal.SIGINT, "gcs_server"), (signal.SIGINT, "running"), (signal.SIGTERM, "running")],
)
def test_an_interruption_leaves_no_process(start, number, moment):
    save("a.csv", numbered(range(300_000)))
    process = start("tf2 --rows a.csv -o out --ray")
    if moment == "running":
        eventually(lambda: glob.glob("out/part-*"))
        sockets = subprocess.check_output(["ss", "-Hltun"], text=True).splitlines()
        hosts = {line.split()[4].rpartition(":")[0] for line in sockets}
        assert {"127.0.0.1"} <= hosts <= {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"}
    else:
        eventually(lambda: any(moment in title for title in family(process).values()))
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)  # As Ctrl-C does.
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (128 + number, False), errors
    eventually(lambda: not family(process), 10)
    assert all(name.startswith("part-") for name in os.listdir("out"))


def test_everything_in_a_bucket(run, bucket):
    root = bucket.root
    for name in files_in("tf2"):
        gfile.copy(f"tf2/{name}", f"{root}/model/{name}")
    for number, kind in enumerate(FORMATS):
        save(f"{root}/in/{number}.{kind}", numbered(range(100 * number, 100 * number + 100)))
    code, lines = run(f"--ray {root}/model --rows {root}/in/* --key id --part-rows 64 -o {root}/y")
    assert code == 0, lines
    assert finished(f"{root}/y") == list(answers(range(400)))
