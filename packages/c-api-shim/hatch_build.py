"""Builds libtensorflow.so.2 and its headers, which go into the environment's share/tailrace.

Headers and bindings both come from declarations.tsv. A function that native/ does not define gets
a binding, which packs its arguments into 64-bit words and hands them to Python.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
NATIVE = HERE / "native"
DECLARATIONS = runpy.run_path(str(HERE / "src/tailrace_c/_declarations.py"))["declarations"]()

VALUES = ["tf_status.h", "tf_buffer.h", "tf_datatype.h", "tf_tensor.h", "tf_tstring.h"]
INCLUDES = {
    **{header: [] for header in (*VALUES, "tf_attrtype.h", "c_api_macros.h")},
    "tf_tensor.h": ["tf_datatype.h", "tf_status.h"],
    "c_api.h": VALUES,
    "eager/c_api.h": ["c_api.h"],
    "eager/dlpack.h": ["eager/c_api.h"],
    "c_api_experimental.h": ["eager/c_api.h"],
}
# TensorFlow declares its DLPack functions in a C++ namespace, so clients link to mangled names.
CPP_HEADER = "eager/dlpack.h"
MANGLED = {
    "void*": "Pv",
    "TFE_TensorHandle*": "P16TFE_TensorHandle",
    "TFE_Context*": "P11TFE_Context",
    "TF_Status*": "P10TSL_Status",
}


def prototype(function):
    parameters = ", ".join(f"{kind} {name}" for kind, name in function.parameters)
    return f"{function.result} {function.name}({parameters or 'void'})"


def declaration(function):
    label = ""
    if function.header == CPP_HEADER:
        kinds = "".join(MANGLED[kind] for kind, _ in function.parameters)
        label = f' __asm__("_ZN10tensorflow{len(function.name)}{function.name}E{kinds}")'
    return f"TF_CAPI_EXPORT extern {prototype(function)}{label};"


def header_text(header):
    guard = f"TENSORFLOW_C_{re.sub('[/.]', '_', header).upper()}_"
    opening = "namespace tensorflow {" if header == CPP_HEADER else 'extern "C" {'
    lines = [f"#ifndef {guard}", f"#define {guard}"]
    lines += [f'#include "tensorflow/c/{name}"' for name in ("tailrace_types.h", *INCLUDES[header])]
    lines += ["#ifdef __cplusplus", opening, "#endif"]
    lines += [declaration(function) for function in DECLARATIONS if function.header == header]
    return "\n".join([*lines, "#ifdef __cplusplus", "}", "#endif", "#endif", ""])


def words(kind, name):
    if kind in ("TF_Output", "TF_Input"):
        return f"{{(intptr_t){name}.oper}}, {{{name}.index}}"
    return f"{{.real = {name}}}" if kind == "float" else f"{{(int64_t){name}}}"


def binding(index, function):
    status = next((name for kind, name in function.parameters if kind == "TF_Status*"), "NULL")
    packed = [words(*pair) for pair in function.parameters if pair[0] != "TF_Status*"]
    result, ending = (
        ("char", "") if function.result == "void" else (function.result, "\n  return returned;")
    )
    return f"""{prototype(function)} {{
  {result} returned = {{0}};
  tailrace_call({index}, (Word[]){{{", ".join(packed) or "{0}"}}}, &returned, {status});{ending}
}}"""


def bindings_text():
    native = "".join(path.read_text() for path in NATIVE.glob("*.c"))
    defined = set(re.findall(r"^\w[^(\n]*\b(TFE?_\w+)\(", native, re.MULTILINE))
    lines = [f'#include "tensorflow/c/{header}"' for header in INCLUDES] + ['#include "bridge.h"']
    lines += [binding(n, f) for n, f in enumerate(DECLARATIONS) if f.name not in defined]
    return "\n".join(lines) + "\n"


def build(compiler, scratch):
    """Fill a folder with include/ and lib/."""
    top = scratch / "tailrace"
    shutil.copytree(NATIVE / "include", top / "include")
    shutil.copytree(NATIVE / "lib", top / "lib")
    for header in INCLUDES:
        (path := top / "include/tensorflow/c" / header).parent.mkdir(exist_ok=True)
        path.write_text(header_text(header))
    (scratch / "bindings.c").write_text(bindings_text())
    options = ["-shared", "-fPIC", "-O2", "-fvisibility=hidden", f"-I{top}/include", f"-I{NATIVE}"]
    sources = [*sorted(NATIVE.glob("*.c")), scratch / "bindings.c", "-pthread", "-ldl"]
    # A program that was linked to TensorFlow's second library only needs it to exist.
    for name, inputs in (("tensorflow", sources), ("tensorflow_framework", ["-xc", os.devnull])):
        library = top / f"lib/lib{name}.so.2"
        linking = f"-Wl,-soname,{library.name},-z,nodelete,-Bsymbolic"
        subprocess.run([*compiler, *options, linking, "-o", library, *inputs], check=True)
        shutil.copy(library, library.with_suffix(""))  # A wheel cannot hold a link.
    return top


class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = Path(tempfile.mkdtemp())
        compiler = shlex.split(os.environ.get("CC", "cc"))
        if sys.platform != "linux" or not shutil.which(compiler[0]):
            return self.app.display_warning("libtensorflow is left out: it needs Linux and cc.")
        build_data["shared_data"][str(build(compiler, self.scratch))] = "share/tailrace"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"

    def finalize(self, version, build_data, artifact_path):
        shutil.rmtree(self.scratch)
