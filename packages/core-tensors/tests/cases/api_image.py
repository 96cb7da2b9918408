import numpy as np

from op_cases import Script, f32, i32, rand, u8, u16

IMAGE, BATCH = rand(3, 4, 3, low=0, high=1), rand(4, 2, 3, 1, low=0, high=1)
BYTES = rand(3, 4, 3, dtype="uint8", low=0, high=256)
SMOOTH = u8(np.add.outer(np.add.outer(np.arange(8) * 9, np.arange(8) * 7), [0, 40, 90]))
LARGE = rand(2, 13, 15, 2, low=0, high=1)
NOISY = LARGE * 0.8 + rand(2, 13, 15, 2, low=0, high=0.2)
BOXES = f32([[0, 0, 1, 1], [0, 0, 1, 0.5], [0, 0.1, 1, 1], [2, 2, 3, 3], [0, 0, 0, 0]])
SCORES = f32([0.9, 0.7, 0.8, 0.2, 0.5])
METHODS = [
    "area",
    "bicubic",
    "bilinear",
    "gaussian",
    "lanczos3",
    "lanczos5",
    "mitchellcubic",
    "nearest",
]
BMP = bytes.fromhex(
    "424d3a0000000000000036000000280000000100000001000000010018" + "00" * 25 + "01020300"
)
GIF = bytes.fromhex("47494638396101000100800000ff8000ffffff2c00000000010001000002024401003b")
WEBP = bytes.fromhex("524946461a000000574542505650384c0d0000002f00000010071011118888fe0700")


def call(name, label, *args, **kwargs):
    def run(tf):
        tensors = [tf.constant(x) if isinstance(x, np.ndarray) else x for x in args]
        return getattr(tf.image, name)(*tensors, **kwargs)

    return Script(f"{name}-{label}", run)


def randomly(name, *args):
    def run(tf):
        tf.random.set_seed(5)
        stateful, stateless = getattr(tf.image, name), getattr(tf.image, f"stateless_{name}")
        return [(stateful(*args, seed=n), stateless(*args, seed=(n, 2))) for n in (1, 2, 3)]

    return Script(f"{name}-{np.ndim(args[0])}", run)


def conversions(tf):
    images = u8([0, 1, 255]), u16([0, 300, 65535]), i32([0, 2**30]), f32([0, 0.5, 0.999])
    types = tf.uint8, tf.int16, tf.float16, tf.float32
    return [tf.image.convert_image_dtype(x, dtype) for x in images for dtype in types]


def jpeg(tf):
    file = tf.io.encode_jpeg(SMOOTH, quality=90, chroma_downsampling=False)
    return [
        tf.io.is_jpeg(file),
        tf.io.is_jpeg(b"\xff"),
        tf.io.extract_jpeg_shape(file),
        tf.io.decode_jpeg(file, channels=1, ratio=2),
        tf.io.decode_and_crop_jpeg(file, [1, 2, 2, 3]),
    ]


def png(tf):
    file = tf.io.encode_png(BYTES)
    types = tf.uint8, tf.float32, tf.float64
    return tf.io.decode_png(file, 4), [tf.io.decode_image(file, dtype=dtype) for dtype in types]


def ragged_resize(tf):
    splits = [0, 2, 3], [0, 2, 4, 7]
    return tf.image.resize(tf.RaggedTensor.from_nested_row_splits(rand(7, 1), splits), [2, 2])


def tensor_settings(tf):
    x, three = tf.Variable(IMAGE), tf.constant(3)
    return [
        tf.image.resize(x, [three, tf.shape(x)[0] * 2]),
        tf.image.resize(x, x.shape[1:]),
        tf.image.resize_with_pad(x, three, 2),
        tf.image.rot90(x, three),
        tf.image.pad_to_bounding_box(x, three - 2, 0, 4, three + 1),
        tf.image.adjust_gamma(x, tf.constant(2.0)),
        tf.image.stateless_random_crop(x, [2, three, 3], [1, 2]),
        tf.image.convert_image_dtype(tf.constant([-5, 127], tf.int8), tf.uint16, saturate=True),
        tf.image.rgb_to_grayscale([1.0, 0.5, 0]),
    ]


CASES = [
    Script("tensor-settings", tensor_settings),
    call("random_crop", "wrong-rank", IMAGE, (2, 2)),
    Script("convert_image_dtype-pairs", conversions),
    call("convert_image_dtype", "saturated", f32([-1, 2]), "uint8", True),
    *(
        call(name, x.dtype, x, *args).within(1 if x is BYTES else None)
        for x in (IMAGE, BYTES)
        for name, *args in [
            ("adjust_brightness", 0.3),
            ("adjust_contrast", 2),
            ("adjust_gamma", 0.5, 1.2),
            ("adjust_hue", -0.2),
            ("adjust_saturation", 0.5),
            ("rgb_to_grayscale",),
        ]
    ),
    call("adjust_brightness", "float64", IMAGE.astype("f8"), 1).within(1e-6),
    call("adjust_gamma", "negative", IMAGE, -1),
    call("adjust_hue", "too-far", IMAGE, 2),
    call("adjust_jpeg_quality", "low", SMOOTH, 30).within(2),
    *(
        call(f"{a}_to_{b}", "image", IMAGE)
        for c in ("hsv", "yiq", "yuv")
        for a, b in [("rgb", c), (c, "rgb")]
    ),
    call("grayscale_to_rgb", "batch", BATCH),
    call("grayscale_to_rgb", "colour", IMAGE),
    call("per_image_standardization", "bytes", BYTES),
    call("per_image_standardization", "uniform", np.ones((2, 2, 2, 1), "f4")),
    *(
        call(name, x.ndim, x, *args)
        for x in (BYTES, BATCH, BYTES[0])
        for name, *args in [
            ("flip_left_right",),
            ("flip_up_down",),
            ("transpose",),
            ("crop_to_bounding_box", 1, 0, 1, 2),
            ("pad_to_bounding_box", 1, 0, 4, 5),
            ("resize_with_crop_or_pad", 5, 2),
            ("central_crop", 0.3),
        ]
    ),
    Script(
        "rot90", lambda tf: [tf.image.rot90(x, k) for x in (BYTES, BATCH) for k in range(-1, 3)]
    ),
    call("crop_to_bounding_box", "outside", IMAGE, 2, 0, 2, 2),
    call("pad_to_bounding_box", "too-small", IMAGE, 0, 1, 3, 4),
    Script(
        "crop_to_bounding_box-tensors",
        lambda tf: tf.image.crop_to_bounding_box(IMAGE, *tf.constant([1, 1, 2, 2])),
    ),
    Script(
        "crop_to_bounding_box-tensors-outside",
        lambda tf: tf.image.crop_to_bounding_box(IMAGE, *tf.constant([1, 1, 3, 2])),
    ),
    Script(
        "resize_with_crop_or_pad-tensors",
        lambda tf: tf.image.resize_with_crop_or_pad(IMAGE, *tf.constant([2, 7])),
    ),
    Script("central_crop-tensor", lambda tf: tf.image.central_crop(IMAGE, tf.constant(0.5))),
    call("extract_glimpse", "zero", BATCH[:1], [2, 2], [[1, 2]], False, False, "zero"),
    call("extract_patches", "valid", BATCH, [1, 2, 2, 1], [1] * 4, [1] * 4, "VALID"),
    *(
        call("resize", f"{method}-{blur}", BYTES[..., :1], [2, 5], method, antialias=blur)
        for method in METHODS
        for blur in (False, True)
    ),
    call("resize", "aspect", BATCH, (5, 5), preserve_aspect_ratio=True),
    call("resize", "unknown-method", IMAGE, [2, 2], "cubic"),
    call("resize", "float-size", IMAGE, [2.5, 2]),
    Script("resize-ragged", ragged_resize),
    call("resize_with_pad", "wide", IMAGE, 7, 5),
    call("resize_with_pad", "nearest", BYTES, 2, 6, "nearest"),
    call("crop_and_resize", "outside", BATCH, BOXES[1:4], [0, 3, 1], (2, 2), "nearest", -1),
    randomly("random_brightness", BATCH, 0.3),
    randomly("random_contrast", BATCH, 0.5, 2),
    randomly("random_hue", IMAGE[:1], 0.2),
    randomly("random_saturation", IMAGE[:1], 0.5, 2),
    randomly("random_jpeg_quality", SMOOTH[..., :1], 10, 90).within(2),
    *(
        randomly(f"random_flip_{way}", x)
        for way in ("left_right", "up_down")
        for x in (BATCH, BATCH[0])
    ),
    randomly("random_crop", BYTES, (2, 2, 1)),
    call("random_crop", "too-large", BYTES, (4, 2, 1)),
    call("random_contrast", "falling", IMAGE, 2, 1),
    randomly("sample_distorted_bounding_box", [30, 40, 3], BOXES[None, :2]),
    call("draw_bounding_boxes", "colours", IMAGE[None], BOXES[None, 1:2], [[1.0, 0, 0]]),
    call("non_max_suppression", "threshold", BOXES, SCORES, 4, 0.5, 0.3),
    call("non_max_suppression_with_scores", "soft", BOXES, SCORES, 4, soft_nms_sigma=0.5),
    call("non_max_suppression_overlaps", "matrix", f32([[1, 0.6], [0.6, 1]]), SCORES[1:3], 2),
    call("non_max_suppression_padded", "single", BOXES, SCORES, 4),
    call(
        "non_max_suppression_padded",
        "batch",
        f32([BOXES] * 2),
        f32([SCORES, SCORES[::-1]]),
        4,
        0.6,
        0.3,
        True,
    ),
    call(
        "combined_non_max_suppression",
        "classes",
        BOXES[None, :, None],
        f32([SCORES, SCORES[::-1] / 2]).T[None],
        2,
        3,
    ),
    call("total_variation", "batch", BATCH),
    Script("image_gradients", lambda tf: tf.image.image_gradients(tf.constant(BATCH))),
    Script("sobel_edges", lambda tf: tf.image.sobel_edges(tf.constant(IMAGE[None]))),
    call("psnr", "bytes", BYTES, BYTES // 2, 255),
    call("ssim", "batch", LARGE, NOISY, 1),
    call("ssim", "map", LARGE[0], NOISY[0], 1.0, 10, 2, return_index_map=True),
    call("ssim", "too-small", IMAGE, IMAGE, 1),
    call("ssim_multiscale", "odd-sizes", LARGE, NOISY, 1, (0.2, 0.3, 0.5), 3),
    Script("jpeg", jpeg).within(2),
    Script("png", png),
    call("decode_bmp", "pixel", BMP),
    call("decode_gif", "pixel", GIF),
    call("decode_image", "still-gif", GIF, expand_animations=False),
    call("decode_webp", "pixel", WEBP),
]
