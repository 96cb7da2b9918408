from op_cases import Script, rand


def product(tf):
    x, y = tf.constant(rand(3, dtype="float64")), tf.constant(rand(2, 1, dtype="float64"))
    return tf.py_function(lambda x, y: [tf.sin(x) * y, x * x], [x, y], [x.dtype] * 2)


CASES = [Script("EagerPyFunc-two-results", product)]
