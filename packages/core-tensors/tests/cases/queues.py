import uuid

from op_cases import Script, f32, i32, i64, text


def scenario(kind, types, shapes, *steps, **attrs):
    """Each step is an op's name without `Queue` and `V2`, and its argument if it has one."""

    def run(tf):
        ops = tf.raw_ops
        queue = getattr(ops, f"{kind}QueueV2")(
            component_types=types, shapes=shapes, shared_name=uuid.uuid4().hex, **attrs
        )
        held = ["int64", *types] if kind == "Priority" else types
        seen = []
        for name, *given in steps:
            arguments = {"component_types": held} if "Dequeue" in name else {}
            if "Enqueue" in name:
                arguments["components"] = [tf.constant(value) for value in given]
            elif given:
                arguments["n"] = given[0]
            try:
                seen.append(getattr(ops, f"Queue{name}V2")(handle=queue, **arguments))
            except tf.errors.OpError as error:
                seen.append(type(error).__name__)
        return seen

    return run


FILL = ("EnqueueMany", i32([1, 2, 3]), text([["a"], ["b"], ["c"]]))
PAIRS = ["int32", "string"], [[], [1]]
CASES = [
    Script(
        "fifo",
        scenario(
            "FIFO", *PAIRS, FILL, ("Size",), ("Dequeue",), ("DequeueMany", 2), ("DequeueMany", 0)
        ),
    ),
    Script(
        "closed",
        scenario(
            "FIFO",
            *PAIRS,
            FILL,
            ("IsClosed",),
            ("Close",),
            ("IsClosed",),
            FILL,
            ("DequeueMany", 4),
            ("DequeueUpTo", 4),
            ("Dequeue",),
        ),
    ),
    Script(
        "misfits",
        scenario(
            "FIFO",
            ["float32"],
            [[2]],
            ("Enqueue", f32([1])),
            ("Enqueue", i32([1, 2])),
            ("DequeueMany", -1),
            ("Size",),
        ),
    ),
    Script(
        "padding",
        scenario(
            "PaddingFIFO",
            ["float32"],
            [[None]],
            ("Enqueue", f32([1])),
            ("Enqueue", f32([2, 3])),
            ("DequeueMany", 2),
        ),
    ),
    Script(
        "priority",
        scenario(
            "Priority",
            ["float32"],
            [[]],
            ("EnqueueMany", i64([5, -1, 3]), f32([1, 2, 3])),
            ("Dequeue",),
            ("DequeueMany", 2),
        ),
    ),
    Script(
        "shuffle",
        scenario(
            "RandomShuffle",
            ["int32"],
            [[]],
            ("EnqueueMany", i32([7, 7, 7])),
            ("Dequeue",),
            ("Close",),
            ("DequeueUpTo", 5),
            min_after_dequeue=2,
        ),
    ),
]
