"""Recognises what people give in place of a TensorFlow model, to tell them how to get one."""

from __future__ import annotations

import re

from tailrace_filesystems import gfile, open_binary

_EXPORT = "Load it with Keras and call model.export(FOLDER), then give that folder."

# What a failed download leaves. Each row is a pattern for the first bytes, and what to say.
_STAND_INS = {
    rb"\Z": "is empty. Copy or download it again.",
    rb"version https://(git-lfs|hawser)": (
        "is a Git LFS pointer, and not the file itself. Run `git lfs pull` in its repository."
    ),
    rb"(?i)\s*<(!doctype html|html)": "is a web page. Download the raw file instead.",
}
_OTHER_FORMATS = {
    rb"\x89HDF\r\n": f"is an HDF5 file, such as a Keras .h5 model. {_EXPORT}",
    rb"PK\x03\x04.{26}(metadata\.json|config\.json|model\.weights)": f"is a .keras file. {_EXPORT}",
    rb".{4}TFL3": (
        "is a TensorFlow Lite (.tflite) model. Run it with LiteRT, or give the SavedModel that it "
        "was converted from."
    ),
    rb"PK\x03\x04|\x1f\x8b|.{257}ustar": "is an archive. Unpack it, then give the model inside.",
}
_BY_SUFFIX = dict(zip([(".h5", ".hdf5"), (".keras",), (".tflite",)], _OTHER_FORMATS.values()))


def head(path: str) -> bytes:
    """The first bytes of a file."""
    with open_binary(path) as file:
        return file.read(1024)


def describe(path: str, *, only_stand_ins: bool = False) -> str | None:
    """What `path` is and what to do, as a sentence without its subject, if that is known."""
    if gfile.isdir(path):
        return _describe_folder(path)
    start = head(path)
    by_suffix = (text for suffix, text in _BY_SUFFIX.items() if path.lower().endswith(suffix))
    return _match(_STAND_INS, start) or (
        None if only_stand_ins else next(by_suffix, None) or _match(_OTHER_FORMATS, start)
    )


def _match(table: dict[bytes, str], start: bytes) -> str | None:
    return next((text for magic, text in table.items() if re.match(magic, start, re.DOTALL)), None)


def saved_model_file(folder: str) -> str | None:
    """The file that makes a folder a SavedModel."""
    paths = (gfile.join(folder, name) for name in ("saved_model.pb", "saved_model.pbtxt"))
    return next(filter(gfile.exists, paths), None)


def _describe_folder(folder: str) -> str | None:
    names = sorted(gfile.listdir(folder), key=lambda name: (name.isdigit() and len(name), name))
    if models := [name for name in names if saved_model_file(gfile.join(folder, name))]:
        kind = "version folders" if models[-1].isdigit() else "SavedModels"
        return (
            f"is the parent of {kind} ({', '.join(models[-10:])}). Give one of them, such as "
            f"{gfile.join(folder, models[-1])}"
        )
    if "config.json" in names and "model.weights.h5" in names:
        return f"is an unpacked .keras file. {_EXPORT}"
    if "variables" in names and not any(name.startswith("saved_model.") for name in names):
        return "has the variables of a SavedModel, but its saved_model.pb is missing."
    if "saved_model.cpb" in names:
        return "holds a chunked SavedModel. Save it again without experimental_image_format."
    suffixes = (".pb", ".pbtxt", ".meta", ".index", ".keras", ".h5", ".tflite")
    if files := [name for name in names if name.lower().endswith(suffixes)]:
        return f"has no saved_model.pb, but holds {', '.join(files[:10])}. Is one of these meant?"
    return None
