"""Write the table of the C API's functions, from the headers of an installed TensorFlow.

python tools/make_c_declarations.py
"""

import importlib.util
import re
from pathlib import Path

TABLE = Path(__file__).parents[1] / "packages/c-api-shim/src/tailrace_c/declarations.tsv"
# Each header, and which of its functions are wanted.
HEADERS = {
    **dict.fromkeys(["tf_status.h", "tf_buffer.h", "tf_datatype.h", "tf_tensor.h"], ""),
    **dict.fromkeys(["tf_tstring.h", "c_api.h", "eager/c_api.h", "eager/dlpack.h"], ""),
    "c_api_experimental.h": "NamedTensor|CheckpointReader|OpListInput|IsStateful|PluggableDevice",
}
EXPORTED = re.compile(
    r"TF_CAPI_EXPORT\s+(?:extern\s+)?([\w\s*]+?)\s*\b(TFE?_\w+)\s*\((.*?)\);", re.S
)
CALLBACKS = {"deallocator": "TF_TensorDeallocator", "listener": "TF_LogListener"}


def parameter(text, position):
    """As "type name". TensorFlow leaves some names out."""
    words = re.findall(r"\w+|\*", text)
    is_named = words[-1] != "*" and len([w for w in words if w not in ("const", "unsigned")]) > 1
    name = words.pop() if is_named else f"argument{position}"
    return f"{' '.join(words).replace(' *', '*')} {name}"


def rows(header, text):
    text = re.sub(r"/\*.*?\*/|//[^\n]*|^#[^\n]*", "", text, flags=re.S | re.M)
    text = re.sub(r"void \(\*(\w+)\)\([^)]*\)", lambda m: f"{CALLBACKS.get(m[1])} {m[1]}", text)
    for result, name, inside in EXPORTED.findall(text):
        if re.search(HEADERS[header], name):
            given = [] if inside.strip() in ("", "void") else inside.split(",")
            parameters = ", ".join(parameter(item, n) for n, item in enumerate(given, 1))
            yield f"{header}\t{' '.join(result.split()).replace(' *', '*')}\t{name}\t{parameters}\n"


def main():
    folder = Path(importlib.util.find_spec("tensorflow").origin).parent / "include/tensorflow/c"
    TABLE.write_text("".join(row for h in HEADERS for row in rows(h, (folder / h).read_text())))


if __name__ == "__main__":
    main()
