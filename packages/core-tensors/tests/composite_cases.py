"""Cases whose results may be ragged or sparse, which are compared by their parts."""

from op_cases import Script


def parts(tf, value):
    if isinstance(value, (list, tuple)):
        return [parts(tf, item) for item in value]
    if isinstance(value, tf.RaggedTensor):
        return [value.flat_values, *value.nested_row_splits]
    if isinstance(value, tf.SparseTensor):
        return [value.indices, value.values, value.dense_shape]
    return value


def expressions(inputs, lines):
    """One case for each line, which is an expression in `tf` and the names in `inputs(tf)`."""

    def case(line):
        return Script(line, lambda tf: parts(tf, eval(line, {"tf": tf, **inputs(tf)})))

    return [case(line) for line in lines.splitlines() if line]
