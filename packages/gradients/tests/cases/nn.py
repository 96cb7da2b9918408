from op_cases import Case, f32, rand

BENT, GRAD = f32([-1.5, -0.3, 0.4, 7]), rand(4)
SMOOTH = [
    *(
        Case(op, "smooth", features=BENT)
        for op in ("Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign", "LeakyRelu")
    ),
    *(
        Case(f"{op}Grad", "smooth", gradients=GRAD, features=BENT)
        for op in ("Relu", "Relu6", "LeakyRelu")
    ),
    *(Case(f"{op}Grad", "smooth", gradients=GRAD, outputs=BENT) for op in ("Elu", "Selu")),
    Case("BiasAddV1", "smooth", value=rand(2, 4), bias=GRAD),
]
CASES = SMOOTH
