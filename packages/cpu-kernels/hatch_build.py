"""Builds the kernels once for each instruction set, into the package `tailrace_cpu_libraries`.

That is a package of its own so that an editable install has it too.
"""

import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = sorted(Path(__file__).resolve().parent.glob("native/*.c"))
INSTRUCTION_SETS = {"avx512f": ["-mavx512f", "-mfma"], "avx2": ["-mavx2", "-mfma"]}
OPTIONS = ["-shared", "-fPIC", "-O2", "-pthread", "-ffp-contract=fast", "-fvisibility=hidden"]


class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = Path(tempfile.mkdtemp())
        compiler = shlex.split(os.environ.get("CC", "cc"))
        if sysconfig.get_platform() != "linux-x86_64" or not shutil.which(compiler[0]):
            return self.app.display_warning("The kernels need x86-64 Linux and cc: left out.")
        for name, options in INSTRUCTION_SETS.items():
            library = self.scratch / f"lib{name}.so"
            subprocess.run([*compiler, *OPTIONS, *options, "-o", library, *SOURCES], check=True)
        build_data["force_include"][str(self.scratch)] = "tailrace_cpu_libraries"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-linux_x86_64"

    def finalize(self, version, build_data, artifact_path):
        shutil.rmtree(self.scratch)
