"""The variables are read once, so each setting gets a process of its own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from tailrace_base import get_logger
for name in "ab":
    log = get_logger(f"package.{name}")
    for level in (1, 2):
        log.vlog(level, "%s%d", name, level)
        if log.is_on(level):
            print(f"{name}{level}")
log.warning("warning")
log.error("error")
"""


def run(program, **variables):
    env = {name: value for name, value in os.environ.items() if not name.startswith("TF_CPP")}
    env |= {f"TF_CPP_{name}": value for name, value in variables.items()}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return done.stdout.split(), [line.split()[-1] for line in done.stderr.splitlines()]


@pytest.mark.parametrize(
    ("variables", "verbose", "severe"),
    [
        ({}, "", "warning error"),
        ({"MIN_LOG_LEVEL": "1"}, "", "warning error"),
        ({"MIN_LOG_LEVEL": "2"}, "", "error"),
        ({"MIN_LOG_LEVEL": "3"}, "", ""),
        ({"MIN_LOG_LEVEL": "x", "MAX_VLOG_LEVEL": "y", "VMODULE": "a,b=z"}, "", "warning error"),
        ({"MAX_VLOG_LEVEL": "1"}, "a1 b1", "warning error"),
        ({"MAX_VLOG_LEVEL": "99"}, "a1 a2 b1 b2", "warning error"),
        ({"VMODULE": "a=2,other=1"}, "a1 a2", "warning error"),
        ({"MAX_VLOG_LEVEL": "1", "VMODULE": "a=0,b=2"}, "a1 b1 b2", "warning error"),
        ({"MAX_VLOG_LEVEL": "2", "MIN_LOG_LEVEL": "1"}, "", "warning error"),
    ],
    ids=str,
)
def test_variables(variables, verbose, severe):
    assert run(PROGRAM, **variables) == (verbose.split(), verbose.split() + severe.split())


def test_a_program_with_its_own_handler_gets_each_record_once():
    program = f"import logging; logging.basicConfig(format='%(name)s:%(message)s'){PROGRAM}"
    expected = ["tailrace.a:a1", "tailrace.b:warning", "tailrace.b:error"]
    assert run(program, VMODULE="a=1")[1] == expected
