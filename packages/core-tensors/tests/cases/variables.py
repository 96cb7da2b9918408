from op_cases import Script, f32, i32, rand, text


def steps(initial, *updates):
    def run(tf):
        ops, value = tf.raw_ops, tf.constant(initial)
        handle = ops.VarHandleOp(dtype=value.dtype, shape=value.shape, shared_name=ANONYMOUS)
        seen = []
        for op, value in [("AssignVariableOp", initial), *updates]:
            getattr(ops, op)(resource=handle, value=tf.constant(value))
            seen.append(ops.ReadVariableOp(resource=handle, dtype=tf.constant(initial).dtype))
        return seen, ops.VariableShape(input=handle), ops.VarIsInitializedOp(resource=handle)

    return run


def read_too_soon(tf):
    handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="never assigned")
    return tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)


ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
ADD, SUB, SET = "AssignAddVariableOp", "AssignSubVariableOp", "AssignVariableOp"
CASES = [
    Script("add-sub", steps(rand(2, 3), (ADD, rand(2, 3, salt=1)), (SUB, rand(2, 3, salt=2)))),
    Script("scalar", steps(i32(1), (ADD, i32(2)))),
    Script("new-shape", steps(f32([1]), (SET, f32([2, 3])))),
    Script("strings", steps(text(["a"]), (SET, text(["b\0"])))),
    Script("no-broadcast", steps(f32([1, 2]), (ADD, f32(1)))),
    Script("wrong-dtype", steps(f32([1]), (SET, i32([1])))),
    Script("read-too-soon", read_too_soon),
]
