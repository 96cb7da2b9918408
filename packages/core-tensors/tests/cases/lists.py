"""Tensor lists and optionals. A row makes a list, passes it through ops, and shows the result."""

from op_cases import Script, f32, i32, i64, rand, text

ROWS, ROW, ANY = rand(3, 2), rand(2), i32(-1)
FLOATS = {"element_dtype": "float32"}


def call(tf, op, **arguments):
    """Call a raw op. An argument that is a function of `tf` is called first."""
    values = {
        key: value(tf)
        if callable(value)
        else tf.constant(value)
        if hasattr(value, "ndim")
        else value
        for key, value in arguments.items()
    }
    return getattr(tf.raw_ops, op)(**values)


def op(name, **arguments):
    return lambda tf: call(tf, name, **arguments)


def on(items, name, **arguments):
    return op(f"TensorList{name}", input_handle=items, **arguments)


def reserved(shape=ANY, length=3, dtype="float32"):
    return op("TensorListReserve", element_shape=shape, num_elements=length, element_dtype=dtype)


def empty(shape=ANY, limit=-1, dtype="float32"):
    return op("EmptyTensorList", element_shape=shape, max_num_elements=limit, element_dtype=dtype)


def cut(tensor=ROWS, shape=ANY):
    return op("TensorListFromTensor", tensor=tensor, element_shape=shape)


def stack(items, shape=ANY, **attrs):
    return on(items, "Stack", element_shape=shape, **FLOATS | attrs)


def put(items, index, item=ROW, **attrs):
    return on(items, "SetItem", index=index, item=item, **attrs)


def get(items, index, shape=ANY):
    return on(items, "GetItem", index=index, element_shape=shape, **FLOATS)


def gather(items, indices, shape=ANY):
    return on(items, "Gather", indices=i32(indices), element_shape=shape, **FLOATS)


def push(items, item=ROW):
    return on(items, "PushBack", tensor=item)


def pop(items, part, dtype="float32"):
    return lambda tf: on(items, "PopBack", element_shape=ANY, element_dtype=dtype)(tf)[part]


def scatter(indices, name="TensorListScatterV2", **arguments):
    return op(name, tensor=ROWS, indices=i32(indices), element_shape=ANY, **arguments)


def split(lengths, shape=ANY):
    return op("TensorListSplit", tensor=ROWS, element_shape=shape, lengths=i64(lengths))


def concat(items, shape=ANY, leading=()):
    return on(items, "ConcatV2", element_shape=shape, leading_dims=i64(leading), **FLOATS)


def added(*lists):
    return lambda tf: tf.raw_ops.AddN(inputs=[items(tf) for items in lists])


def some(*values):
    return op("OptionalFromValue", components=lambda tf: list(map(tf.constant, values)))


def unpacked(optional, *types):
    shapes = [None] * len(types)
    return op("OptionalGetValue", optional=optional, output_types=types, output_shapes=shapes)


TWO, NONE = i32([2]), op("OptionalNone")
ROWS_BY_LABEL = {
    "round-trip": stack(cut()),
    "from-scalar": stack(cut(f32(1))),
    "from-wrong-shape": stack(cut(shape=i32([3]))),
    "stack-zeros": stack(reserved(TWO)),
    "stack-shape-given-late": stack(reserved(i32([-1])), TWO),
    "stack-shape-from-an-item": stack(put(reserved(), 1)),
    "stack-no-shape": stack(reserved()),
    "stack-nothing": stack(empty(TWO)),
    "stack-wrong-count": stack(cut(), num_elements=2),
    "stack-wrong-dtype": stack(cut(), element_dtype="int32"),
    "stack-uneven": stack(put(cut(), 0, ROWS)),
    "stack-strings": stack(put(reserved(dtype="string"), 1, text(["a"])), element_dtype="string"),
    "reserve-negative": stack(reserved(TWO, -1)),
    "set": stack(put(cut(), 2)),
    "set-other-shape": get(put(cut(), 0, ROWS), 0),
    "set-wrong-shape": stack(put(reserved(TWO), 0, ROWS)),
    "set-outside": stack(put(cut(), 3)),
    "set-negative": stack(put(cut(), -1)),
    "set-grows": stack(put(cut(), 4, resize_if_index_out_of_bounds=True)),
    "set-far": get(put(put(reserved(length=600), 599), 1, ROW * 2), 599),
    "set-then-other-shapes": concat(put(put(reserved(length=2), 0, ROWS), 1, ROWS[:1])),
    "get": get(cut(), 1),
    "get-unset": get(reserved(), 1, TWO),
    "get-uneven": get(split([1, 2]), 1),
    "get-outside": get(cut(), 3),
    "gather": gather(cut(), [2, 0, 2]),
    "gather-unset": gather(put(reserved(), 0), [0, 1]),
    "gather-nothing": gather(cut(shape=TWO), []),
    "gather-outside": gather(cut(), [3]),
    "length": on(cut(), "Length"),
    "element-shape": on(reserved(i32([-1, 2])), "ElementShape", shape_type="int64"),
    "element-shape-unknown": on(cut(), "ElementShape", shape_type="int32"),
    "push": stack(push(push(cut(), ROW * 2))),
    "push-full": stack(push(push(empty(limit=1)))),
    "push-wrong-shape": stack(push(empty(i32([3])))),
    "pop-item": pop(cut(), 1),
    "pop-rest": stack(push(pop(pop(cut(), 0), 0))),
    "pop-empty": pop(empty(), 1),
    "pop-a-list": stack(pop(push(empty(dtype="variant"), cut()), 1, "variant")),
    "resize-up": stack(on(cut(), "Resize", size=4)),
    "resize-down-and-up": stack(on(on(cut(), "Resize", size=1), "Resize", size=2)),
    "resize-negative": stack(on(cut(), "Resize", size=-1)),
    "scatter": stack(scatter([3, 0, 1], "TensorListScatter")),
    "scatter-length": stack(scatter([2, 0, 1], num_elements=5)),
    "scatter-outside": stack(scatter([2, 0, 1], num_elements=2)),
    "scatter-few": stack(scatter([0], num_elements=-1)),
    "scatter-into": stack(on(cut(), "ScatterIntoExistingList", tensor=ROWS[:2], indices=[3, 0])),
    "split-concat": concat(split([1, 0, 2])),
    "split-wrong": concat(split([1, 1])),
    "split-scalar": concat(op("TensorListSplit", tensor=1.0, element_shape=ANY, lengths=i64([]))),
    "concat-old": on(cut(), "Concat", **FLOATS),
    "concat-leading": concat(on(split([3]), "Resize", size=3), i32([-1, 2]), [3, 1, 2]),
    "concat-nothing": concat(empty(i32([-1, 2]))),
    "concat-scalars": concat(cut(ROW)),
    "concat-lists": stack(op("TensorListConcatLists", input_a=cut(), input_b=cut(), **FLOATS)),
    "add": stack(added(cut(), put(reserved(), 1), cut())),
    "add-other-length": stack(added(cut(), reserved(length=2))),
    "zeros": stack(op("ZerosLike", x=cut())),
    "optional": unpacked(some(ROW, text("a")), "float32", "string"),
    "optional-has": op("OptionalHasValue", optional=some(ROW)),
    "optional-has-not": op("OptionalHasValue", optional=NONE),
    "optional-none": unpacked(NONE, "float32"),
    "optional-wrong-dtype": unpacked(some(ROW), "int32"),
    "optional-add": unpacked(added(some(ROW), some(ROW)), "float32"),
    "optional-zeros": unpacked(op("ZerosLike", x=some(ROW)), "float32"),
}
CASES = [Script(label, row) for label, row in ROWS_BY_LABEL.items()]
