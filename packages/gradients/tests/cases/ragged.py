from op_cases import Script, i64, rand

VALUES, SPLITS = rand(5, 2), i64([0, 2, 2, 5])


def encoded(tf, is_batch):
    return tf.raw_ops.RaggedTensorToVariant(
        rt_nested_splits=[SPLITS], rt_dense_values=tf.constant(VALUES), batched_input=is_batch
    )


def decoded(tf, variant, ragged_rank):
    return tf.raw_ops.RaggedTensorFromVariant(
        encoded_ragged=variant,
        input_ragged_rank=-1,
        output_ragged_rank=ragged_rank,
        Tvalues="float32",
    ).output_dense_values


def used_twice(tf):
    variant = encoded(tf, False)
    return decoded(tf, variant, 1) * decoded(tf, variant, 1)


def some_rows(tf):
    """As `tf.map_fn` takes the rows of a ragged tensor from a list."""
    rows = tf.raw_ops.TensorListFromTensor(tensor=encoded(tf, True), element_shape=i64([]))
    read = {"input_handle": rows, "element_shape": -1, "element_dtype": "variant"}
    return [decoded(tf, tf.raw_ops.TensorListGetItem(index=i, **read), 0) for i in (2, 2)]


CASES = [
    Script("variant-used-twice", used_twice),
    Script("variants-in-a-list", some_rows),
]
