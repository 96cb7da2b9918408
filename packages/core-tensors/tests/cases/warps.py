from op_cases import Case, f32, i32, rand

IMAGES = rand(2, 4, 5, 2)
TRANSFORMS = f32(
    [[0.83, 0.41, -3.13, -0.37, 1.71, -1.29, 0.01, 0.02], [3.3, 0, -11.17, 0, -2.9, 9.23, 0, 0]]
)
CASES = [
    Case(
        "ImageProjectiveTransformV3",
        f"{interpolation}-{mode}",
        images=IMAGES,
        transforms=TRANSFORMS,
        output_shape=i32([6, 7]),
        fill_value=f32(9),
        interpolation=interpolation,
        fill_mode=mode,
    )
    for interpolation, mode in [
        ("NEAREST", "CONSTANT"),
        ("NEAREST", "WRAP"),
        ("BILINEAR", "CONSTANT"),
        ("BILINEAR", "REFLECT"),
        ("BILINEAR", "WRAP"),
        ("BILINEAR", "NEAREST"),
    ]
] + [
    Case(
        "ImageProjectiveTransformV2",
        label,
        images=rand(2, 3, 3, 1, dtype="uint8", low=0, high=255),
        transforms=transforms,
        output_shape=i32([3, 2]),
        interpolation="NEAREST",
    )
    for label, transforms in {"one-for-all": TRANSFORMS[:1], "short": TRANSFORMS[:, :7]}.items()
]
