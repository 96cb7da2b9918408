"""Names that look public, but that only tailrace's own code may use. They are not promised."""

# By class, and for its subclasses too. `__init__` marks a class that programs only receive.
INTERNAL = {
    "ConcreteFunction": "__init__ of",
    "DType": "np",
    "Graph": """accessed add_branches add_constant add_loop add_op add_placeholder add_variable
        capture captures op_seeds outer scratch traces""",
    "Layer": "__init__",
    "LinearOperatorIdentity": "multiplier",
    "LinearOperatorZeros": "multiplier",
    "Operation": "__init__ attrs rule",
    "SymbolicTensor": "known",
}

# Python calls back into libtensorflow through the first. The second is a helper in a header.
INTERNAL_C = ("tailrace_", "TF_TString_Rehouse")
