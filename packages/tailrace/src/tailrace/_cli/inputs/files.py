"""Files as the values of inputs. Nothing is unpickled, and no image is resized or scaled."""

from __future__ import annotations

import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace._cli.inputs.arrays import fits, parse_json, to_array
from tailrace._cli.places import Place, on_disk
from tailrace._cli.ports import Port
from tailrace_base.errors import DataLossError, InvalidArgumentError, NotFoundError
from tailrace_tensors import raw_ops


def read_numpy(path: Place, key: str | None = None) -> np.ndarray:
    """The array in an .npy file, or the one in an .npz that `key` names."""
    try:
        with on_disk(path) as file:
            # Mapping checks the size that a header claims against the file, and allocates nothing.
            loaded = np.load(file, mmap_mode="r", allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return np.array(loaded)
            with loaded:
                if key in loaded.files or (key is None and len(loaded.files) == 1):
                    return np.asarray(loaded[key or loaded.files[0]])
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise DataLossError(
            f"{path} is cut short, or is not a NumPy file of numbers or strings. Pickled objects "
            "are never loaded: save the array with a dtype other than object."
        ) from None
    raise InvalidArgumentError(f"{path} holds {loaded.files}. Choose one, as {path}[NAME].")


def _image(path: Place, port: Port) -> np.ndarray:
    """Pixels from 0 to 255, with the channels and the order of axes that the input has."""
    shape = port.shape or (None,)
    is_channels_last = shape[-1] in (1, 3, 4) and len(shape) > 2
    is_channels_first = not is_channels_last and len(shape) == 4 and shape[1] in (1, 3)
    is_grey = not is_channels_last and len(shape) in (2, 3) and shape[-1] is not None
    channels = shape[-1] if is_channels_last else shape[1] if is_channels_first else None
    pixels = np.asarray(
        raw_ops.DecodeImage(
            contents=path.read_bytes(),
            channels=1 if is_grey else channels or 3,
            expand_animations=False,
        )
    )
    if is_channels_first:
        return pixels.transpose(2, 0, 1)
    if is_grey:
        return pixels.ravel() if fits((1, pixels.size), shape) else pixels[..., 0]
    return pixels


def _wav(path: Place, port: Port) -> np.ndarray:
    """Samples by channel: from -1 to 1, or as they are stored for an input of integers."""
    audio = np.asarray(raw_ops.DecodeWav(contents=path.read_bytes())[0])
    audio = audio * 32768 if port.dtype.is_integer else audio
    return audio[:, 0] if audio.shape[1] == 1 and len(port.shape or ()) < 3 else audio


_READERS: dict[str, Callable[[Place, Port], Any]] = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp"), _image),
    ".wav": _wav,
    ".npy": lambda path, _: read_numpy(path),
    ".npz": lambda path, _: read_numpy(path),
    ".json": lambda path, _: parse_json(path.read_bytes().decode("utf-8-sig")),
}


def is_readable(name: str) -> bool:
    """Whether a name ends as that of a file that can be read as numbers."""
    return name.lower().endswith(tuple(_READERS))


def read(path: Place, port: Port) -> np.ndarray:
    """A file's contents for an input. One that takes strings gets its bytes, or a NumPy array."""
    suffix = path.suffix.lower()
    if not path.exists():
        raise NotFoundError(f"There is no file {path}.")
    if port.is_text and suffix not in (".npy", ".npz"):
        return to_array(path.read_bytes(), port)
    if suffix not in _READERS:
        raise InvalidArgumentError(
            f"{path} cannot be read as {port}. Give a file that ends in {', '.join(_READERS)}, or "
            "give a table to --rows."
        )
    return to_array(_READERS[suffix](path, port), port)
