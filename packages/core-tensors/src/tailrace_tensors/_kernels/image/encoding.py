"""Encoding JPEG and PNG. The pixels are TensorFlow's; a PNG's bytes may differ."""

from __future__ import annotations

import io
import struct
import zlib

import numpy as np

from tailrace_tensors._kernels.nn.operands import require_rank
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

_DENSITY = slice(13, 18)  # Where the JFIF header keeps its unit and two densities.
_PNG_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # By the number of channels.


@host_kernel("EncodeJpeg", "EncodeJpegVariableQuality")
def encode_jpeg(
    xp: Namespace,
    image: Array,
    given_quality: Array = None,
    *,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
) -> Array:
    from PIL import Image

    require_rank(3, image=image)
    if given_quality is not None:
        require_rank(0, quality=given_quality)
        quality = int(given_quality)
    require(0 <= quality <= 100, f"quality must be from 0 to 100, not {quality}.")
    require(
        image.size and image.shape[2] in {"grayscale": [1], "rgb": [3], "": [1, 3]}[format],
        f"an image of shape {list(image.shape)} is not {format or 'grayscale or rgb'}.",
    )
    gray, file = image.shape[2] == 1, io.BytesIO()
    Image.fromarray(image[..., 0] if gray else image).save(
        file,
        "JPEG",
        quality=max(quality, 1),
        progressive=progressive,
        optimize=optimize_size,
        subsampling="4:2:0" if chroma_downsampling and not gray else "4:4:4",
        xmp=xmp_metadata.encode(),
    )
    unit = 1 if density_unit == "in" else 2
    file.getbuffer()[_DENSITY] = struct.pack(">BHH", unit, x_density % 2**16, y_density % 2**16)
    return file.getvalue()


def _png(image: Array, level: int) -> bytes:
    """Pillow cannot write 16-bit colour, and the format is only three chunks."""
    height, width, channels = image.shape
    bits, colour_type = 8 * image.itemsize, _PNG_COLOUR_TYPES[channels]
    rows = image.astype(image.dtype.newbyteorder(">"), "C").view(np.uint8).reshape(height, -1)
    filtered = np.diff(rows, axis=0, prepend=np.uint8(0))
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, bits, colour_type),
        b"IDAT"
        + zlib.compress(np.insert(filtered, 0, 2, 1).tobytes(), level),  # 2: less the row above.
        b"IEND",
    )
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@host_kernel("EncodePng")
def encode_png(xp: Namespace, images: Array, *, compression: int) -> Array:
    require(-1 <= compression <= 9, f"compression must be from -1 to 9, not {compression}.")
    require(
        images.ndim >= 3 and images.size and images.shape[-1] <= 4,
        f"images must end in a height, a width and 1 to 4 channels, not {list(images.shape)}.",
    )
    files = [_png(image, compression) for image in images.reshape(-1, *images.shape[-3:])]
    return np.array(files, object).reshape(images.shape[:-3])
