"""Image files. With `channels=0`, an image has as many channels as its file."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.image._pixels import convert_image_dtype

__all__ = [
    "decode_and_crop_jpeg",
    "decode_bmp",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_png",
    "decode_webp",
    "encode_jpeg",
    "encode_png",
    "extract_jpeg_shape",
    "is_jpeg",
]


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a BMP, GIF, JPEG, PNG or WebP file. An animation has an axis of frames."""
    is_direct = dtypes.as_dtype(dtype) in (dtypes.uint8, dtypes.uint16, dtypes.float32)
    pixels = ops.DecodeImage(
        contents,
        channels=channels,
        dtype=dtype if is_direct else dtypes.uint16,
        expand_animations=expand_animations,
    )
    return convert_image_dtype(pixels, dtype)


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    """The pixels of a BMP file."""
    return ops.DecodeBmp(contents, channels=channels)


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    """The frames of a GIF file, as [frames, height, width, 3]."""
    return ops.DecodeGif(contents)


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """The pixels of a PNG file, as uint8 or uint16."""
    return ops.DecodePng(contents, channels=channels, dtype=dtype)


def decode_webp(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """The frames of a WebP file."""
    return ops.DecodeWebP(contents, channels=channels, dtype=dtype)


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The pixels of a JPEG file, shrunk by a `ratio` of 1, 2, 4 or 8."""
    return ops.DecodeJpeg(
        contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
    )


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """`decode_jpeg` of one window, [top, left, height, width]."""
    return ops.DecodeAndCropJpeg(
        contents,
        crop_window,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
    )


def extract_jpeg_shape(
    contents: Any, output_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The height, width and channels that a JPEG file's header gives."""
    return ops.ExtractJpegShape(contents, output_type=output_type)


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    """Whether a file starts as a JPEG does."""
    return ops.Equal(ops.Substr(contents, 0, 3), b"\xff\xd8\xff")


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """The JPEG file of a uint8 image."""
    return ops.EncodeJpeg(
        image,
        format=format,
        quality=quality,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
        density_unit=density_unit,
        x_density=x_density,
        y_density=y_density,
        xmp_metadata=xmp_metadata,
    )


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    """The PNG file of each uint8 or uint16 image."""
    return ops.EncodePng(image, compression=compression)
