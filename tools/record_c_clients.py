"""Record what the C API's test clients print with an installed TensorFlow.

python tools/record_c_clients.py [NAME...]
"""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLIENTS = ROOT / "packages/c-api-shim/tests/clients"


def record(source, tensorflow):
    libraries = ["-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2"]
    paths = [f"-I{tensorflow}/include", f"-L{tensorflow}", f"-Wl,-rpath,{tensorflow}"]
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, source.stem)
        build = ["cc", "-fuse-ld=gold", "-pthread", source, "-o", program, *paths, *libraries]
        subprocess.run(build, check=True)
        quiet = {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
        done = subprocess.run([program, scratch], cwd=ROOT, env=quiet, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{source.name} ended with {done.returncode} after {done.stdout[-300:]!r}")
    source.with_suffix(".expected").write_bytes(done.stdout)


def main():
    tensorflow = Path(importlib.util.find_spec("tensorflow").origin).parent
    for source in [CLIENTS / f"{name}.c" for name in sys.argv[1:]] or sorted(CLIENTS.glob("*.c")):
        record(source, tensorflow)


if __name__ == "__main__":
    main()
