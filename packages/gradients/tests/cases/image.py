from op_cases import Case, f32

TIES = f32(
    [[0, 0, 0], [1, 1, 1], [1, 1, 0.5], [0.2, 1, 1], [1, 0.2, 0.2], [0, 0.5, 1], [-1, -2, 0]]
)
CASES = [Case("RGBToHSV", "ties", images=TIES)]
