from op_cases import Script, i32, rand

ROWS, FLOATS = rand(3, 2), {"element_dtype": "float32"}


def overwritten(tf):
    ops, rows = tf.raw_ops, tf.constant(ROWS)
    items = ops.TensorListFromTensor(tensor=rows, element_shape=-1)
    items = ops.TensorListScatterIntoExistingList(
        input_handle=items, tensor=tf.constant(ROWS[:2]), indices=i32([2, 0])
    )
    return ops.TensorListStack(input_handle=items, element_shape=-1, **FLOATS) * rows


def recurrence(tf):
    """What a loop does: read one list, write another, and pile up the states on a third."""
    ops, shape = tf.raw_ops, {"element_shape": [2], **FLOATS}
    given = ops.TensorListFromTensor(tensor=tf.constant(ROWS), element_shape=[2])
    written = ops.TensorListReserve(num_elements=3, **shape)
    pile, state = ops.EmptyTensorList(max_num_elements=-1, **shape), tf.constant(rand(2))
    for step in range(3):
        pile = ops.TensorListPushBack(input_handle=pile, tensor=state)
        state *= ops.TensorListGetItem(input_handle=given, index=step, **shape)
        written = ops.TensorListSetItem(input_handle=written, index=step, item=state)
    pile, last = ops.TensorListPopBack(input_handle=pile, **shape)
    return last, [ops.TensorListStack(input_handle=items, **shape) for items in (written, pile)]


CASES = [Script("overwritten", overwritten), Script("recurrence", recurrence)]
