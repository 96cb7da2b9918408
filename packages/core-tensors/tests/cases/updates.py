"""Ops that change part of a variable, or several variables at once."""

from op_cases import Script, f16, f32, f64, i32, i64, rand, text

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


def on(variables, op, label="plain", /, **arguments):
    """Run an op twice on fresh variables, and give its results and their values."""

    def run(tf):
        ops, values = tf.raw_ops, {name: tf.constant(v) for name, v in variables.items()}
        handles = {
            name: ops.VarHandleOp(dtype=v.dtype, shape=v.shape, shared_name=ANONYMOUS)
            for name, v in values.items()
        }
        for name, value in values.items():
            ops.AssignVariableOp(resource=handles[name], value=value)
        given = {k: tf.constant(v) if hasattr(v, "dtype") else v for k, v in arguments.items()}
        results = [getattr(ops, op)(**handles, **given) for _ in range(2)]
        return results, [
            ops.ReadVariableOp(resource=handles[k], dtype=v.dtype) for k, v in values.items()
        ]

    return Script(f"{op}-{label}", run)


M = rand(3, 2)
TABLE, REF, ROWS = {"resource": M}, {"ref": M}, rand(3, 2, low=0.5)
CASES = [
    on(TABLE, "ResourceGather", indices=[[2], [0]], dtype="float32"),
    on(TABLE, "ResourceGather", "batched", indices=[[1], [0], [1]], dtype="float32", batch_dims=1),
    on(TABLE, "ResourceGather", "beyond", indices=[3], dtype="float32"),
    on(TABLE, "ResourceGatherNd", indices=[[2, 1]], dtype="float32"),
    *(
        on(TABLE, f"ResourceScatter{how}", indices=[2, 0, 2], updates=ROWS)
        for how in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")
    ),
    on(TABLE, "ResourceScatterAdd", "scalar", indices=[[1], [1]], updates=f32(2)),
    on(TABLE, "ResourceScatterAdd", "beyond", indices=[-1], updates=f32(2)),
    on(TABLE, "ResourceScatterAdd", "misfit", indices=[1], updates=ROWS),
    on(
        {"resource": text(["a", "b"])},
        "ResourceScatterUpdate",
        "string",
        indices=1,
        updates=text("c\0"),
    ),
    on(
        {"resource": i32([-99, 99])},
        "ResourceScatterDiv",
        "integers",
        indices=[0, 1, 1],
        updates=[2, -2, 3],
    ),
    *(
        on(REF, f"ResourceScatterNd{how}", indices=[[2, 1], [0, 0], [2, 1]], updates=ROWS[:, 0])
        for how in ("Update", "Add", "Sub", "Min", "Max")
    ),
    on(REF, "ResourceScatterNdAdd", "beyond", indices=[[0, 2]], updates=f32([1])),
    on(REF, "ResourceStridedSliceAssign", begin=[2], end=[0], strides=[-1], value=ROWS[0]),
    on({"resource": i64(0)}, "ResourceCountUpTo", limit=2, T="int64"),
    on({"resource": i32(0)}, "ResourceCountUpTo", "spent", limit=1, T="int32"),
]

SETTINGS = {"lr": 0.1, "l1": 0.3, "l2": 0.2, "l2_shrinkage": 0.1, "lr_power": -0.4, "epsilon": 0.01}
SETTINGS |= {"beta1": 0.8, "beta2": 0.9, "beta1_power": 0.64, "beta2_power": 0.81, "beta": 0.7}
SETTINGS |= {"rho": 0.9, "momentum": 0.5, "alpha": 0.3, "sign_decay": 0.6, "logbase": 1.5}
ADAM = "beta1_power beta2_power lr beta1 beta2 epsilon"
OPTIMIZERS = {  # Slots, settings, an option to flip, and whether there is a sparse op.
    "GradientDescent": ("", "alpha", {}, False),
    "ProximalGradientDescent": ("", "alpha l1 l2", {}, True),
    "Momentum": ("accum", "lr momentum", {"use_nesterov": True}, True),
    "KerasMomentum": ("accum", "lr momentum", {"use_nesterov": True}, True),
    "Adagrad": ("accum", "lr", {"update_slots": False}, True),
    "AdagradV2": ("accum", "lr epsilon", {}, True),
    "ProximalAdagrad": ("accum", "lr l1 l2", {}, True),
    "AdagradDA": ("gradient_accumulator gradient_squared_accumulator", "lr l1 l2", {}, True),
    "Adadelta": ("accum accum_update", "lr rho epsilon", {}, True),
    "Ftrl": ("accum linear", "lr l1 l2 lr_power", {}, True),
    "FtrlV2": (
        "accum linear",
        "lr l1 l2 l2_shrinkage lr_power",
        {"multiply_linear_by_lr": True},
        True,
    ),
    "RMSProp": ("ms mom", "lr rho momentum epsilon", {}, True),
    "CenteredRMSProp": ("mg ms mom", "lr rho momentum epsilon", {}, True),
    "Adam": ("m v", ADAM, {"use_nesterov": True}, False),
    "AdamWithAmsgrad": ("m v vhat", ADAM, {}, False),
    "AdaMax": ("m v", "beta1_power lr beta1 beta2 epsilon", {}, False),
    "AddSign": ("m", "lr alpha sign_decay beta", {}, False),
    "PowerSign": ("m", "lr logbase sign_decay beta", {}, False),
}


def step(name, label, make=f64, **changes):
    slots, settings, _, _ = OPTIMIZERS[name]
    variables = {"var": make(M)} | {
        slot: make(rand(3, 2, low=0.5, high=1, salt=slot) / (2 if slot == "mg" else 1))
        for slot in slots.split()
    }
    sparse = "indices" in changes
    arguments = {setting: make(SETTINGS[setting]) for setting in settings.split()}
    gradient = "delta" if name.endswith("GradientDescent") and not sparse else "grad"
    arguments[gradient] = make(rand(len(changes.get("indices", M)), 2, salt=1))
    if name == "AdagradDA":
        arguments["global_step"] = i64(2)
    return on(variables, f"Resource{'Sparse' * sparse}Apply{name}", label, **arguments | changes)


for name, (_, _, option, has_sparse) in OPTIMIZERS.items():
    CASES.append(step(name, "plain"))
    if option:
        CASES.append(step(name, "option", f32, **option))
    if has_sparse:
        CASES.append(step(name, "rows", indices=[2, 0]))
CASES += [
    step("Adam", "half", f16).within(2e-2),
    step("Adam", "vector-setting", lr=f64([1, 2])),
    step("Adam", "misfit", grad=f64([1, 2])),
    step("Ftrl", "negative-rate", lr=f64(-1)),
    step("ProximalAdagrad", "negative-rate", lr=f64(-1)),
    step("Momentum", "repeats", indices=[1, 0, 1, 1]),
    step("Momentum", "no-rows", indices=i32([])),
    step("Momentum", "beyond", indices=[3]),
]

GENERATOR = {"resource": i64([-300, 5, 7])}  # The counter is about to carry.
CASES += [
    on(GENERATOR, "RngReadAndSkip", alg=1, delta=3),
    on(GENERATOR, "RngSkip", algorithm=1, delta=3),
    on({"resource": i64([1, 2])}, "RngSkip", "short", algorithm=1, delta=3),
    *(
        on(GENERATOR, f"Stateful{name}", algorithm=1, shape=[5])
        for name in ("Uniform", "StandardNormalV2", "TruncatedNormal", "UniformFullInt")
    ),
    on(GENERATOR, "StatefulUniformInt", algorithm=1, shape=[3], minval=i64(-4), maxval=i64(90)),
    on(GENERATOR, "StatefulUniform", "unknown-algorithm", algorithm=7, shape=[1]),
]
