import io
import struct
import zlib

from PIL import Image

from op_cases import Case, Script, rand, text

RGBA = rand(3, 2, 4, dtype="uint8", low=0, high=256)
PHOTO, DEEP = (
    rand(17, 9, 3, dtype="uint8", low=0, high=256),
    rand(2, 3, 4, dtype="uint16", low=0, high=2**16),
)


def saved(kind, mode, pixels=RGBA, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind, **options)
    return file.getvalue()


def with_chunk(png, chunk):
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:33] + framed + png[33:]


def decoded(op, label, data, **options):
    return Case(f"Decode{op}", label, contents=text(data), **options)


def png_round_trip(image, **options):
    def run(tf):
        return tf.raw_ops.DecodePng(contents=tf.raw_ops.EncodePng(image=image), **options)

    return Script(
        f"EncodePng-{image.dtype}-{image.shape[-1]}-{'-'.join(map(str, options.values()))}", run
    )


def jpeg(label, image=PHOTO, op="DecodeJpeg", edit=lambda data: data, **options):
    def run(tf):
        data = edit(tf.raw_ops.EncodeJpeg(image=image).numpy())
        return getattr(tf.raw_ops, op)(contents=tf.constant(data), **options)

    return Script(f"{op}-{label}", run)


PNG = saved("PNG", "RGB")
FRAMES = {"save_all": True, "append_images": [Image.fromarray(RGBA[::-1, :, :3])]}
ANIMATION = saved("GIF", "RGB", **FRAMES)
SMALL, LARGE = (saved("GIF", "L", x, optimize=False) for x in (RGBA, PHOTO[:4, :3]))
INSET = LARGE[:781] + SMALL[781:-1] + LARGE[781:]  # A first frame that does not fill the screen.
CASES = [
    *(
        decoded("Png", f"{mode}-{n}", saved("PNG", mode), channels=n)
        for mode in ("1", "LA", "P", "RGBA")
        for n in (0, 1, 3, 4)
        if (mode, n) != ("1", 4)
    ),
    decoded("Png", "gamma", with_chunk(PNG, b"gAMA" + struct.pack(">I", 45455)), channels=1),
    decoded("Png", "srgb", with_chunk(PNG, b"sRGB\0"), channels=1),
    decoded("Png", "cut-off", PNG[:50]),
    decoded("Png", "two-channels", PNG, channels=2),
    decoded("Jpeg", "of-png", PNG),
    decoded("Jpeg", "of-animation", ANIMATION),
    decoded("Gif", "of-png", PNG),
    decoded("Gif", "animation", ANIMATION),
    decoded("Gif", "inset", INSET),
    decoded("Gif", "clear", saved("GIF", "P", RGBA[..., 0] // 128, transparency=1)),
    decoded("Image", "first-frame", ANIMATION, expand_animations=False, dtype="uint16"),
    decoded("Image", "float", PNG, dtype="float32"),
    decoded("Image", "empty", b""),
    *(
        decoded("Bmp", f"{mode}-{n}", saved("BMP", mode), channels=n)
        for mode in ("L", "RGB", "RGBA")
        for n in (0, 4)
    ),
    decoded("Bmp", "cut-off", saved("BMP", "RGB")[:-9]),
    decoded(
        "Bmp",
        "absurd",
        saved("BMP", "RGB")[:18] + struct.pack("<2i", 2**30, 2**30) + saved("BMP", "RGB")[26:],
    ),
    *(decoded("WebP", mode, saved("WEBP", mode, lossless=True)) for mode in ("RGB", "RGBA")),
    decoded("WebP", "animation", saved("WEBP", "RGBA", lossless=True, **FRAMES)),
    *(png_round_trip(DEEP[..., :n], dtype="uint16") for n in (1, 2, 3, 4)),
    png_round_trip(DEEP, channels=1),
    png_round_trip(DEEP, channels=1, dtype="uint16"),
    png_round_trip(RGBA, dtype="uint16"),
    jpeg("default"),
    jpeg("accurate", dct_method="INTEGER_ACCURATE", fancy_upscaling=False),
    jpeg("to-gray", channels=1),
    jpeg("from-gray", RGBA[..., :1], channels=3),
    *(jpeg(f"ratio-{ratio}", ratio=ratio) for ratio in (2, 3, 4, 8)),
    jpeg("cut-off", edit=lambda data: data[:-40]),
    jpeg(
        "recovered",
        op="DecodeAndCropJpeg",
        edit=lambda data: data[:-40],
        crop_window=[0, 0, 2, 9],
        try_recover_truncated=True,
        dct_method="INTEGER_ACCURATE",
    ),
    jpeg("stray-bytes", edit=lambda data: data[:20] + b"ab" + data[20:], ratio=4).within(3),
    jpeg("inside", op="DecodeAndCropJpeg", crop_window=[3, 0, 2, 9]),
    jpeg("outside", op="DecodeAndCropJpeg", crop_window=[3, 1, 2, 9]),
    jpeg("plain", op="ExtractJpegShape"),
    decoded("Jpeg", "cmyk", saved("JPEG", "CMYK", RGBA[..., :3])).within(3),
    Case(
        "EncodeJpeg",
        "options",
        image=RGBA[..., :3],
        quality=50,
        progressive=True,
        chroma_downsampling=False,
        density_unit="cm",
        x_density=7,
        xmp_metadata="<x/>",
    ),
    Case("EncodeJpeg", "four-channels", image=RGBA),
    Case("EncodeJpegVariableQuality", "gray", images=RGBA[..., :1], quality=0),
]
