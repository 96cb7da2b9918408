"""Decoding JPEG, PNG, GIF, BMP and WebP.

As in TensorFlow, the file's first bytes choose the decoder and the op's name does not, so
`DecodeJpeg` reads a PNG. An image of more than MAX_VALUES samples is refused from its header.
"""

from __future__ import annotations

import contextlib
import io
import math
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

MAX_VALUES = 2**29  # Frames x height x width x channels.
_SIGNATURES = {
    b"\xff\xd8": "JPEG",
    b"\x89PNG": "PNG",
    b"GIF8": "GIF",
    b"BM": "BMP",
    b"RIFF": "WebP",
}
_CHANNELS = {"JPEG": (1, 3), "PNG": (1, 3, 4), "GIF": (3,), "BMP": (3, 4), "WebP": (3, 4)}
_JPEG_END = b"\xff\xd9"
_LUMA = np.array([9797, 19234, 3737], np.uint32)  # libpng's weights, in 32768ths.


@contextlib.contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (InvalidArgumentError, ImportError, MemoryError):
        raise
    except Exception as error:  # The codecs raise errors of a dozen classes for a damaged file.
        raise InvalidArgumentError(f"the {kind} data is not valid: {error}") from error


def _require_size(*shape: int) -> None:
    require(
        min(shape) > 0 and math.prod(shape) <= MAX_VALUES,
        f"an image of shape {list(shape)} is empty or over the limit of {MAX_VALUES} values.",
    )


def _jpeg(data: bytes, channels: int, ratio: int, **speed: bool) -> Array:
    import simplejpeg

    height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
    _require_size(height, width, 1 if colours == "Gray" else 3)
    gray = channels == 1 or (not channels and colours == "Gray")
    smallest = {"min_height": -(-height // ratio), "min_width": -(-width // ratio)}
    options = speed | smallest if ratio > 1 else speed
    return simplejpeg.decode_jpeg(data, "GRAY" if gray else "RGB", **options)


def _unusual_jpeg(data: bytes, channels: int, ratio: int) -> Array:
    """What simplejpeg refuses: stray bytes, rare samplings of colour. Pillow has no fast DCT."""
    from PIL.JpegImagePlugin import JpegImageFile

    image = JpegImageFile(io.BytesIO(data))
    _require_size(image.height, image.width, image.layers)
    mode = "L" if (channels or image.layers) == 1 else "RGB"
    image.draft(mode, (max(image.width // ratio, 1), max(image.height // ratio, 1)))
    return np.atleast_3d(np.asarray(image.convert(mode)))


def _with_channels(pixels: Array, channels: int, gamma: float = 1) -> Array:
    """Convert among gray, gray with alpha, RGB and RGBA."""
    stored = pixels.shape[-1]
    if channels in (0, stored):
        return pixels
    colour, top = pixels[..., : 3 if stored > 2 else 1], np.iinfo(pixels.dtype).max
    if channels == 1 and stored > 2:
        if abs(gamma - 1) < 0.05:
            gray = (colour @ _LUMA + (top > 255) * 2**14) >> 15
        else:  # libpng mixes in linear light when the file says how.
            linear = np.rint(np.rint((colour / top) ** (1 / gamma) * top) @ _LUMA / 2**15)
            gray = np.rint((linear / top) ** gamma * top)
            gray = np.where(np.ptp(colour, -1), gray, colour[..., 0])
        return gray[..., None].astype(pixels.dtype)
    result = np.full((*pixels.shape[:-1], channels), top, pixels.dtype)
    result[..., :3] = colour
    if channels == 4 and stored == 2:
        result[..., 3] = pixels[..., 1]
    return result


def _png(data: bytes, channels: int) -> Array:
    from PIL.PngImagePlugin import PngImageFile

    def unpacked(layout: str) -> Array:
        again = PngImageFile(io.BytesIO(data))
        again.tile = [tile._replace(args=layout) for tile in again.tile]
        return np.asarray(again)

    image = PngImageFile(io.BytesIO(data))
    _require_size(image.height, image.width, len(image.getbands()))
    layout = image.tile[0].args
    if layout == "LA;16B":  # Pillow keeps one byte of each sample of a colour, so it is led on.
        pixels = unpacked("RGBA").view(">u2").astype(np.uint16)
    elif layout in ("RGB;16B", "RGBA;16B"):
        pixels = np.asarray(image, np.uint16) << 8 | unpacked(f"{image.mode};16L")
    else:
        modes = {"1": "L", "P": "RGBA" if "transparency" in image.info else "RGB"}
        pixels = np.asarray(image.convert(modes[image.mode]) if image.mode in modes else image)
    gamma = 0.45455 if "srgb" in image.info else image.info.get("gamma") or 1
    return _with_channels(np.atleast_3d(pixels), channels, gamma)


def _frames(data: bytes, kind: str, first_only: bool) -> Array:
    from PIL.GifImagePlugin import GifImageFile
    from PIL.WebPImagePlugin import WebPImageFile

    image: Any = (GifImageFile if kind == "GIF" else WebPImageFile)(io.BytesIO(data))
    count = 1 if first_only else image.n_frames
    frames: list[Array] = []
    for index in range(count):
        image.seek(index)
        _require_size(count, image.height, image.width, 3)
        if kind == "GIF":  # With no alpha to give, what a frame leaves clear shows the one before.
            pixels, shown = (
                np.asarray(image.convert("RGBA")),
                np.zeros((*image.size[::-1], 1), bool),
            )
            left, top, right, bottom = image.dispose_extent
            shown[top:bottom, left:right] = pixels[top:bottom, left:right, 3:]
            frames.append(np.where(shown, pixels[..., :3], frames[-1] if frames else 0))
        else:
            frames.append(np.asarray(image))
    return np.stack(frames)


def _bmp(data: bytes, channels: int) -> Array:
    """Uncompressed rows. Pillow would drop the alpha of most 32-bit files."""
    start, _, width, height, _, bits = struct.unpack_from("<4i2h", data, 10)
    require(bits in (8, 24, 32), f"a BMP must have 8, 24 or 32 bits a pixel, not {bits}.")
    _require_size(abs(height), width, bits // 8)
    rows = np.frombuffer(data, np.uint8, abs(height) * ((width * bits + 31) // 32 * 4), start)
    rows = rows.reshape(abs(height), -1)[:: -1 if height > 0 else 1, : width * bits // 8]
    pixels = rows.reshape(len(rows), width, -1)
    return _with_channels(pixels if bits == 8 else pixels[..., [2, 1, 0, 3][: bits // 8]], channels)


def _as_dtype(pixels: Array, dtype: Any, kind: str) -> Array:
    if pixels.dtype == dtype:
        return pixels
    if dtype == np.float32:
        return pixels.astype(dtype) * np.float32(1 / np.iinfo(pixels.dtype).max)
    return pixels >> 8 if dtype == np.uint8 else pixels * np.uint16(257 if kind == "PNG" else 256)


def _cropped(pixels: Array, window: Array) -> Array:
    require_shape((4,), crop_window=window)
    top, left, height, width = window.tolist()
    crop = pixels[top : top + height, left : left + width]
    require(
        min(top, left) >= 0 and crop.size and crop.shape[:2] == (height, width),
        f"the window {window.tolist()} is not within the image, of shape {list(pixels.shape)}.",
    )
    return crop


@host_kernel(
    *(f"Decode{kind}" for kind in ("Image", "Jpeg", "AndCropJpeg", "Png", "Gif", "Bmp", "WebP"))
)
def decode(
    xp: Namespace,
    contents: Array,
    crop_window: Array = None,
    *,
    op: str,
    channels: int = 3,
    dtype: DType | None = None,
    expand_animations: bool = True,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    dct_method: str = "",
) -> Array:
    require_rank(0, contents=contents)
    require(ratio in (1, 2, 4, 8), f"ratio must be 1, 2, 4 or 8, not {ratio}.")
    require(dct_method in ("", "INTEGER_FAST", "INTEGER_ACCURATE"), f"no method {dct_method!r}.")
    data: bytes = contents[()]
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), "")
    require(kind, f"the data is not JPEG, PNG, GIF, BMP or WebP: it starts with {data[:8]!r}.")
    require(
        (op == "DecodeImage" or (op == "DecodeBmp") == (kind == "BMP"))
        and (crop_window is None or kind == "JPEG"),
        f"this op cannot read a {kind} file. DecodeImage reads any format.",
    )
    require(channels in (0, *_CHANNELS[kind]), f"a {kind} cannot give {channels} channels.")
    with _reading(kind):
        if kind == "JPEG":
            fast, rough = dct_method != "INTEGER_ACCURATE", not fancy_upscaling
            try:
                pixels = _jpeg(data, channels, ratio, fastdct=fast, fastupsample=rough)
            except (ValueError, KeyError):
                pixels = _unusual_jpeg(data + _JPEG_END * try_recover_truncated, channels, ratio)
        elif kind in ("PNG", "BMP"):
            pixels = (_png if kind == "PNG" else _bmp)(data, channels)
        else:
            pixels = _with_channels(_frames(data, kind, not expand_animations), channels)
    if crop_window is not None:
        pixels = _cropped(pixels, crop_window)
    if op == "DecodeGif":
        pixels = pixels.reshape(-1, *pixels.shape[-3:])
    elif pixels.ndim == 4 and (not expand_animations or (kind == "GIF" and op != "DecodeImage")):
        require(len(pixels) == 1, f"the GIF has {len(pixels)} frames: use DecodeGif for it.")
        pixels = pixels[0]
    return _as_dtype(pixels, dtype.np if dtype else np.uint8, kind)


@host_kernel("ExtractJpegShape")
def jpeg_shape(xp: Namespace, contents: Array) -> tuple[int, int, int]:
    from PIL.JpegImagePlugin import JpegImageFile

    require_rank(0, contents=contents)
    with _reading("JPEG"):
        image = JpegImageFile(io.BytesIO(contents[()]))
    return image.height, image.width, image.layers
