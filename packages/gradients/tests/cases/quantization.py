from op_cases import Case, f32

# With this many levels, rounding is too fine for the numerical check to see.
X, FAKE = f32([[-1.5, 0.3], [0.6, 2]]), "FakeQuantWithMinMax"
ENDS = {"input": X, "input_min": -1.0, "input_max": 1.0, "num_bits": 50}
CASES = [
    Case(f"{FAKE}Args", "fine", inputs=X, min=-1, max=1, num_bits=16),
    Case(f"{FAKE}Vars", "fine", inputs=X, min=f32(-1), max=f32(1), num_bits=16),
    Case(f"{FAKE}VarsPerChannel", "fine", inputs=X, min=-f32([1, 1]), max=f32([1, 1]), num_bits=16),
    Case("QuantizeAndDequantizeV3", "fine", **ENDS | {"input": X / 4}),
    Case("QuantizeAndDequantizeV4", "fine", range_given=True, **ENDS),
]
