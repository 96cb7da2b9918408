"""A row for each TensorArray and Stack op. They live for one run, so they need a graph."""

from graph_cases import Models
from op_cases import f32

MODELS = Models()
ROWS = f32([[1, 2], [3, 4], [5, 6]])


@MODELS.graph({"x": ROWS}, versions=[1])
def arrays(tf):
    x = tf.placeholder(tf.float32, None, "x")

    def new(size=3, **options):
        return tf.TensorArray(tf.float32, size, **{"infer_shape": False} | options)

    def read_twice(array):
        with tf.control_dependencies([first := array.read(0)]):
            return first + array.read(0)

    def gradient(array, **options):
        op = tf.raw_ops.TensorArrayGradWithShape if options else tf.raw_ops.TensorArrayGradV3
        return op(handle=array.handle, flow_in=array.flow, source="g", **options)

    def written_twice(handle, flow, value, index=0):
        for _ in range(2):
            flow = tf.raw_ops.TensorArrayWriteV3(handle=handle, index=0, value=value, flow_in=flow)
        return tf.raw_ops.TensorArrayReadV3(
            handle=handle, index=index, flow_in=flow, dtype="float32"
        )

    def closed(array):
        with tf.control_dependencies([array.flow]), tf.control_dependencies([array.close()]):
            return array.read(0)

    return {
        "stack": new().unstack(x).stack(),
        "gather": new().scatter([2, 0, 1], x).gather([1, 2]),
        "concat": new(2).split(x, [1, 2]).concat(),
        "grow": new(0, dynamic_size=True).write(4, x).size(),
        "zeros": new(element_shape=[3, 2]).write(1, x).stack(),
        "empty": [new(0, element_shape=[2]).stack(), new(0, element_shape=[1, 2]).concat()],
        "kept": read_twice(new(clear_after_read=False).unstack(x)),
        "strings": tf.TensorArray(tf.string, 1).write(0, "a").stack(),
        "sums": written_twice(*gradient(new().unstack(x)), x[0]),
        "gradient of zeros": written_twice(*gradient(new().unstack(x)), x[0], 1),
        "batched": written_twice(*gradient(new().unstack(x), shape_to_prepend=[3]), x, 1),
        "cleared": read_twice(new().unstack(x)),
        "closed": closed(new().unstack(x)),
        "rewritten": new().write(0, x).write(0, x).flow,
        "outside": new().write(3, x).flow,
        "unset": new().write(0, x).read(1),
        "empty of no shape": new(0).stack(),
        "uneven": new(2).split(x, [1, 2]).stack(),
        "bad split": new(2).split(x, [1, 1]).flow,
        "other shape": new(infer_shape=True).write(0, x).write(1, x[:1]).flow,
    }


@MODELS.graph({"x": ROWS}, versions=[1])
def stacks(tf):
    x, ops = tf.placeholder(tf.float32, None, "x"), tf.raw_ops

    def run(limit, pushes, pops):
        handle, done = ops.StackV2(max_size=limit, elem_type=tf.float32), []
        for index in range(pushes + pops):
            with tf.control_dependencies(done):
                done.append(
                    ops.StackPushV2(handle=handle, elem=x[index])
                    if index < pushes
                    else ops.StackPopV2(handle=handle, elem_type=tf.float32)
                )
        with tf.control_dependencies(done):
            return [done, ops.StackCloseV2(handle=handle)]

    return {"order": run(-1, 3, 2), "full": run(1, 2, 1), "empty": run(2, 1, 2)}
