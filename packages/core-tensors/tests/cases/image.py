from numpy import inf

from op_cases import Case, f16, f32, i32, i64, rand, u8

X, GRAD = rand(2, 5, 3, 2), rand(2, 3, 7, 2)
MODES = {"legacy": {}, "corners": {"align_corners": True}, "centres": {"half_pixel_centers": True}}
FILTERS = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic"
PLACED = {"scale": f32([0.6, 2.1]), "translation": f32([0.3, -1.2])}
CASES = [
    *(
        Case(f"Resize{method}", label, images=X, size=[3, 7], **mode)
        for method in ("NearestNeighbor", "Bilinear", "Bicubic")
        for label, mode in MODES.items()
    ),
    *(
        Case("ResizeArea", label, images=X, size=[2, 4], **MODES[label])
        for label in ("legacy", "corners")
    ),
    Case("ResizeBilinear", "flat", images=u8([[[[255]] * 3] * 9]), size=[2, 7]).within(1e-12),
    Case("ResizeArea", "one-pixel", images=X[:, :1, :1], size=[2, 2], align_corners=True),
    Case("ResizeBilinear", "same-size", images=f16(X), size=[5, 3]),
    Case("ResizeBilinear", "no-batch", images=X[:0], size=[2, 2]),
    Case("ResizeBilinear", "zero-size", images=X, size=[0, 2]),
    Case("ResizeNearestNeighbor", "int64", images=i64([[[[2**60 + 1], [3]]]]), size=[1, 3]),
    Case("ResizeNearestNeighborGrad", "plain", grads=GRAD, size=[5, 3], align_corners=True),
    *(
        Case(
            f"Resize{method}Grad", "centres", grads=GRAD, original_image=X, half_pixel_centers=True
        )
        for method in ("Bilinear", "Bicubic")
    ),
    *(
        Case("ScaleAndTranslate", name, images=X[:1], size=[3, 7], kernel_type=name, **PLACED)
        for name in FILTERS.split()
    ),
    Case("ScaleAndTranslate", "sharp", images=X, size=[3, 2], antialias=False, **PLACED),
    Case("ScaleAndTranslate", "unknown", images=X, size=[3, 2], kernel_type="sinc", **PLACED),
    Case("ScaleAndTranslateGrad", "plain", grads=GRAD, original_image=X, **PLACED),
]

BOXES = {"boxes": f32([[0.1, 0.9, 1.2, 0.2], [0, 0, 1, 1]]), "box_ind": i32([1, 0])}
GLIMPSE = {"input": X, "size": [3, 2], "uniform_noise": False, "noise": "zero"}
RGB = rand(2, 2, 2, 3, low=0, high=1)
GRAYS = f32([[[0, 0, 0], [0.5, 0.5, 0.5], [1, 0, 1], [-1, -2, -3]]])
CASES += [
    Case("CropAndResize", "bilinear", image=X, crop_size=[3, 4], extrapolation_value=9.0, **BOXES),
    Case("CropAndResize", "nearest", image=u8(X + 2), crop_size=[1, 4], method="nearest", **BOXES),
    Case("CropAndResize", "no-boxes", image=X, crop_size=[2, 2], boxes=rand(0, 4), box_ind=i32([])),
    Case("CropAndResize", "bad-index", image=X[:1], crop_size=[2, 2], **BOXES),
    Case("CropAndResizeGradImage", "plain", grads=GRAD, image_size=X.shape, T="float32", **BOXES),
    Case("CropAndResizeGradBoxes", "plain", grads=GRAD, image=X, **BOXES).within(1e-4),
    *(
        Case(
            op,
            f"{centered}-{normalized}",
            offsets=f32([[0.5, -0.7], [0, 0.4]]),
            centered=centered,
            normalized=normalized,
            **GLIMPSE,
        )
        for op in ("ExtractGlimpse", "ExtractGlimpseV2")
        for centered in (False, True)
        for normalized in (False, True)
    ),
    Case(
        "ExtractGlimpseV2",
        "noise-of-flat",
        input=X * 0 + 3,
        size=[7, 1],
        offsets=rand(2, 2, low=0, high=0.5),
    ),
    *(
        case
        for label, images in {"colours": RGB, "grays": GRAYS}.items()
        for case in (
            Case("RGBToHSV", label, images=images),
            Case("HSVToRGB", label, images=images),
            Case("AdjustHue", label, images=images * 255, delta=-0.7).within(2e-3),
            Case("AdjustSaturation", label, images=images, scale=1.4),
        )
    ),
    Case("RGBToHSV", "two-channels", images=X),
    Case("AdjustContrastv2", "plain", images=X, contrast_factor=1.5),
]

CORNERS, SCORES = rand(30, 4, low=0, high=1), rand(30)
NMS = {"boxes": CORNERS, "scores": SCORES, "max_output_size": 20, "iou_threshold": 0.2}
COMBINED = {
    "scores": rand(2, 15, 3),
    "max_output_size_per_class": 3,
    "iou_threshold": 0.1,
    "score_threshold": 0.5,
}
CANVAS = {
    "images": rand(1, 5, 4, 3),
    "boxes": f32([[[0.3, 0, 1, 0.9], [-1, 0.4, 0.6, 2], [1, 1, 0, 0]]]),
}
CROP = {"image_size": i32([40, 50, 3]), "bounding_boxes": f32([[[0.1, 0.2, 0.5, 0.9]]])}
CASES += [
    *(Case(f"NonMaxSuppression{version}", "plain", **NMS) for version in ("", "V2")),
    Case("NonMaxSuppressionV2", "ties", **NMS | {"scores": SCORES * 0}),
    Case("NonMaxSuppressionV2", "no-area", **NMS | {"boxes": CORNERS * 0}),
    Case("NonMaxSuppressionV2", "bad-threshold", **NMS | {"iou_threshold": 2.0}),
    Case("NonMaxSuppressionV3", "plain", **NMS, score_threshold=0.5),
    Case(
        "NonMaxSuppressionV3",
        "at-threshold",
        boxes=f32([[0, 0, 1, 2], [0, 0, 1, 1]]),
        scores=f32([2, 1]),
        max_output_size=2,
        iou_threshold=0.5,
        score_threshold=-inf,
    ),
    Case("NonMaxSuppressionV4", "padded", **NMS, score_threshold=0.5, pad_to_max_output_size=True),
    *(
        Case("NonMaxSuppressionV5", f"{sigma}", **NMS, score_threshold=0.3, soft_nms_sigma=sigma)
        for sigma in (0.0, 0.1)
    ),
    Case(
        "NonMaxSuppressionWithOverlaps",
        "plain",
        overlaps=rand(30, 30),
        scores=SCORES,
        max_output_size=9,
        overlap_threshold=1.0,
        score_threshold=-1.0,
    ),
    Case(
        "CombinedNonMaxSuppression", "shared", boxes=rand(2, 15, 1, 4), max_total_size=5, **COMBINED
    ),
    Case(
        "CombinedNonMaxSuppression",
        "own",
        boxes=rand(2, 15, 3, 4),
        max_total_size=20,
        pad_per_class=True,
        clip_boxes=False,
        **COMBINED,
    ),
    Case("DrawBoundingBoxes", "plain", **CANVAS),
    Case("DrawBoundingBoxesV2", "plain", **CANVAS, colors=rand(1, 4)),
    *(
        Case(
            "StatelessSampleDistortedBoundingBox",
            f"{least}",
            **CROP,
            min_object_covered=least,
            seed=rand(2, dtype="int32", high=999),
        )
        for least in (0.0, 0.9, 2.0)
    ),
    Case(
        "StatelessSampleDistortedBoundingBox",
        "no-box",
        image_size=i32([4, 5, 3]),
        bounding_boxes=rand(1, 0, 4),
        min_object_covered=0.1,
        seed=i32([1, 2]),
    ),
]
