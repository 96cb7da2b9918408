from op_cases import Case, rand

SHIFT = {
    "images": rand(2, 3, 4, 2),
    "transforms": [[1.0, 0.0, 1.0, 0.0, 1.0, -1.0, 0.0, 0.0]],
    "output_shape": [3, 4],
    "interpolation": "BILINEAR",
}
CASES = [
    Case("ImageProjectiveTransformV2", "whole-pixels", **SHIFT),
    Case("ImageProjectiveTransformV3", "whole-pixels", fill_value=0.5, **SHIFT),
]
