from op_cases import Script, f32, rand

X, LOW, HIGH = rand(2, 3), f32([-1, -2, 0]), f32([1, 0.5, 2])


def call(name, *args, **kwargs):
    return Script(name, lambda tf: getattr(tf.quantization, name)(*args, **kwargs))


def round_trip(*limits, **options):
    def run(tf):
        quantized = tf.quantization.quantize(tf.constant(X), *limits, tf.qint8, **options)
        return quantized, tf.quantization.dequantize(*quantized, **options)

    return Script(f"quantize-{options}", run)


CASES = [
    round_trip(-1, 2),
    round_trip(LOW, HIGH, mode="SCALED", axis=-1),
    call("quantize_and_dequantize", X, -1, 1, num_bits=3, range_given=True),
    call("quantize_and_dequantize_v2", X, LOW, HIGH, num_bits=3, axis=1),
    call("fake_quant_with_min_max_args", X, -1, 1, 3),
    call("fake_quant_with_min_max_args_gradient", X + 3, X, -1, 1),
    call("fake_quant_with_min_max_vars", X, -1, 1, 3, True),
    call("fake_quant_with_min_max_vars_gradient", X + 3, X, -1, 1),
    call("fake_quant_with_min_max_vars_per_channel", X, LOW, HIGH, 4),
    call("fake_quant_with_min_max_vars_per_channel_gradient", X + 3, X, LOW, HIGH),
]
