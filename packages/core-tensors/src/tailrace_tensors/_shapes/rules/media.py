"""Images, boxes and sound."""

from __future__ import annotations

from typing import Any

from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import UNKNOWN, Size, least, need

_BOXES = "[m, 4], [m], size(n)"
_KEPT = "[n if pad_to_max_output_size else _]"

rules({
    "AdjustContrastv2 AdjustHue AdjustSaturation": "x, [] -> x.at_least(3)",
    "HSVToRGB RGBToHSV": "[*b, 3] -> [*b, 3]",
    "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad "
    "ScaleAndTranslate": "[b, _, _, c], const({h, w}) -> [b, h, w, c]",
    "ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad": "_, x -> x",
    "CropAndResize": "[_, _, _, c], [n, 4], [n], const({h, w}) -> [n, h, w, c]",
    "CropAndResizeGradBoxes": "_, _, x -> x",
    "CropAndResizeGradImage": "_, _, _, {*s} -> s.of_rank(4)",
    "ExtractGlimpse ExtractGlimpseV2": "[b, _, _, c], const({h, w}), [b, 2] -> [b, h, w, c]",
    "DrawBoundingBoxes": "[_, _, _, _] & x, [_, _, 4] -> x",
    "DrawBoundingBoxesV2": "x -> x.at_least(3)",
    "SampleDistortedBoundingBox": "[3], [_, _, 4] -> [3], [3], [1, 1, 4]",
    "SampleDistortedBoundingBoxV2": "[3], [_, _, 4], [] -> [3], [3], [1, 1, 4]",
    "StatelessSampleDistortedBoundingBox": "[3], [_, _, 4], [], [2] -> [3], [3], [1, 1, 4]",
    "NonMaxSuppression": "[m, 4], [m], [] -> [_]",
    "NonMaxSuppressionV2 NonMaxSuppressionV3": "[m, 4], [m], [], [], [] -> [_]",
    "NonMaxSuppressionV4": f"{_BOXES}, [], [] -> {_KEPT}, []",
    "NonMaxSuppressionV5": f"{_BOXES}, [], [], [] -> {_KEPT}, {_KEPT}, []",
    "NonMaxSuppressionWithOverlaps": "[m, m], [m], [], [], [] -> [_]",
    "ImageProjectiveTransformV2 ImageProjectiveTransformV3": (
        "[b, _, _, c], _, const({h, w}) -> [b, h, w, c]"
    ),
    "DecodeBmp DecodeJpeg DecodePng": "[] -> [_, _, channels or _]",
    "DecodeAndCropJpeg": "[], const({_, _, h, w}) -> [h, w, channels or _]",
    "DecodeGif": "[] -> [_, _, _, 3]",
    "DecodeWebP": "[] -> [_, _, _, channels or _]",
    "DecodeImage": "[] -> ANY if expand_animations else [_, _, channels or _]",
    "ExtractJpegShape": "[] -> [3]",
    "EncodeJpeg EncodeJpegVariableQuality": "[_, _, _] -> []",
    "EncodePng": "[*b, _, _, _] -> b",
    "DecodeWav": "[] -> [_ if n == -1 else n for n in (desired_samples, desired_channels)], []",
    "EncodeWav": "[_, _], [] -> []",
    "Mfcc": "[c, n, _], [] -> [c, n, dct_coefficient_count]",
})  # fmt: skip


@rule("CombinedNonMaxSuppression", "[b, m, q, 4], [b, m, c], size(each), size(total), [], []")
def combined_nms(*, b: Size, q: Size, c: Size, each: Size, total: Size, pad_per_class: bool) -> Any:
    need(q in (1, c) or UNKNOWN in (q, c), "there must be one box for all classes, or for each")
    need(total != 0, "max_total_size must be positive")
    n = least(total, each * c) if pad_per_class else total
    return [b, n, 4], [b, n], [b, n], [b]


@rule("AudioSpectrogram", "[n, c]")
def spectrogram(*, n: Size, c: Size, window_size: int, stride: int) -> Any:
    need(window_size > 1 and stride > 0, "the window must be longer than 1, and must move")
    frames = 0 if n < window_size else (n - window_size) // stride + 1
    return [c, frames, (1 << (window_size - 1).bit_length()) // 2 + 1]
