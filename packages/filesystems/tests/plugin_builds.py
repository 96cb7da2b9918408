"""Builds the plugin in plugin/."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("plugin") / "plugin.c"


def build(folder, scheme, *flags, compiler="cc", header='"interface.h"'):
    if sys.platform != "linux" or not shutil.which(compiler):
        pytest.skip(f"plugins need Linux, and {compiler} to build them")
    library = folder / f"lib{scheme}.so"
    definitions = [f'-DSCHEME="{scheme}"', f"-DINTERFACE={header}"]
    command = [compiler, "-shared", "-fPIC", "-Wall", "-Werror", *definitions, SOURCE, *flags]
    subprocess.run([*command, "-o", library], check=True)
    return library
