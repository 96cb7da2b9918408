from op_cases import Case, Script, f32, f64, rand

X, GRAD = rand(2, 3) * 3, rand(2, 3, salt=1)
LOW, HIGH = f32([-1.3, 0, 0.4]), f32([2.2, 0, 3])
ENDS = {
    "Args": {"min": -1.3, "max": 2.2},
    "Vars": {"min": LOW[0], "max": HIGH[0]},
    "VarsPerChannel": {"min": LOW, "max": HIGH},
}
RANGE = {"input_min": f32(-1.5), "input_max": f32(2)}


def round_trip(dtype, mode, low=-1.3, high=4.0, rounding="HALF_AWAY_FROM_ZERO", **options):
    def run(tf):
        settings = {"min_range": low, "max_range": high, "mode": mode, **options}
        result = tf.raw_ops.QuantizeV2(input=X, T=dtype, round_mode=rounding, **settings)
        return result, tf.raw_ops.Dequantize(input=result[0], **settings)

    return Script(f"QuantizeV2-{dtype}-{mode}", run)


CASES = [
    *(
        round_trip(d, mode)
        for d in ("qint8", "quint8")
        for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
    ),
    round_trip("qint16", "SCALED", LOW, HIGH + 1, "HALF_TO_EVEN", axis=1, narrow_range=True),
    round_trip("quint16", "MIN_COMBINED", LOW, HIGH, axis=1),
    round_trip("qint16", "MIN_COMBINED", 1.0, 0.0),
    *(Case(f"FakeQuantWithMinMax{form}", "plain", inputs=X, **ends) for form, ends in ENDS.items()),
    *(
        Case(
            f"FakeQuantWithMinMax{form}Gradient",
            "narrow",
            gradients=GRAD,
            inputs=X,
            num_bits=3,
            narrow_range=True,
            **ends,
        )
        for form, ends in ENDS.items()
    ),
    *(
        Case("FakeQuantWithMinMaxVars", f"symmetric-{n}", inputs=X, min=f32(-n), max=f32(n))
        for n in (1, 3, 5)
    ),
    Case("FakeQuantWithMinMaxArgs", "backwards", inputs=X, min=1.0, max=0.0),
    Case("QuantizeAndDequantizeV2", "half-up", input=X, **RANGE, num_bits=4, round_mode="HALF_UP"),
    Case("QuantizeAndDequantizeV2", "zeros", input=f32([0, 0]), **RANGE),
    Case("QuantizeAndDequantizeV3", "unsigned", input=X, **RANGE, num_bits=5, signed_input=False),
    Case(
        "QuantizeAndDequantizeV4",
        "axis",
        input=f64(X),
        input_min=f64(LOW),
        input_max=f64(HIGH + 1),
        axis=1,
        narrow_range=True,
    ),
    Case(
        "QuantizeAndDequantizeV4",
        "backwards",
        input=X,
        input_min=f32(1),
        input_max=f32(0),
        range_given=True,
    ),
    Case("QuantizeAndDequantizeV4Grad", "plain", gradients=GRAD, input=X, **RANGE),
]
