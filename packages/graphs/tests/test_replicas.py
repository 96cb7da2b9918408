"""Several replicas. JAX fixes its devices as it starts, so these tests have their own process."""

import subprocess
import sys
from pathlib import Path


def test_on_three_cpus():
    tests = Path(__file__).with_name("on_three_cpus.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(tests)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
