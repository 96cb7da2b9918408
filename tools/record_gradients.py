"""Record an installed TensorFlow's gradients of the op cases, and which ops it has gradients for.

python tools/record_gradients.py [FAMILY ...] [scenarios]

An answer has `ops`, those whose gradients were looked up, and `gradients`, which is absent if one
has none. `orders` is 2 if those gradients have gradients. `smooth` is the order up to which
TensorFlow passes the numerical check itself, and `precision` is that in which it does.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/gradients/tests"))

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.ops import _gradient_registry as registry

import rule_cases
import tape_scenarios as scenarios
from rule_cases import Call, summary

REFUSALS = (tf.errors.OpError, ValueError, TypeError, NotImplementedError, LookupError)
REFUSALS += (AssertionError, AttributeError, RuntimeError)


@contextlib.contextmanager
def noting_lookups(ops):
    original = type(registry).lookup

    def lookup(self, name):
        if self is registry:
            ops.add(name)
        return original(self, name)

    type(registry).lookup = lookup
    try:
        yield
    finally:
        type(registry).lookup = original


def smoothness(case, moving):
    facts = {"orders": 1, "smooth": 0}
    for precision in rule_cases.STEPS:
        with contextlib.suppress(*REFUSALS):
            call = Call(tf, case, precision)
            errors = [call.numerical_error(1, moving)]
            with contextlib.suppress(*REFUSALS):
                errors.append(call.numerical_error(2, moving))
                facts["orders"] = 2
            passed = int(np.cumprod(np.less(errors, 0.25)).sum())  # A margin, for other rounding.
            if passed > facts["smooth"]:
                facts |= {"smooth": passed, "precision": precision}
            if passed == len(errors):
                break
    return facts


def answer(case):
    """What TensorFlow makes of a case. Raises one of REFUSALS if it is no test of gradients."""
    call, ops = Call(tf, case), set()
    if not (call.seeds and any(rule_cases.is_inexact(x.dtype) for x in call.inputs)):
        raise ValueError("It needs floats among both its inputs and its outputs.")
    try:
        with noting_lookups(ops):
            found = call.gradients(call.inputs, call.seeds)
    except LookupError as error:
        if "no entry" not in str(error):
            raise
        return {"ops": sorted(ops)}
    if not ops:
        raise ValueError("No output depends on an input.")
    gradients = [summary(tf, g) for g in found]
    if any(g and g[1] != x.shape for g, x in zip(gradients, call.inputs)):
        raise ValueError("TensorFlow's gradient does not have its input's shape.")
    if str(gradients) != str([summary(tf, g) for g in call.gradients(call.inputs, call.seeds)]):
        raise ValueError("Its gradients change from call to call.")
    moving = [i for i, g in enumerate(found) if g is not None]
    can_move = moving and not any(isinstance(x, tf.Variable) for x in call.inputs)
    facts = smoothness(case, moving) if can_move else {}
    return {"ops": sorted(ops), **facts, "gradients": gradients}


def write(name, answers):
    lines = (json.dumps({key: a}, separators=(",", ":"))[1:-1] for key, a in answers.items())
    (rule_cases.ANSWERS / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    tf.get_logger().setLevel("ERROR")
    np.seterr(all="ignore")
    rule_cases.ANSWERS.mkdir(parents=True, exist_ok=True)
    for family in sys.argv[1:] or [*rule_cases.FAMILIES, "scenarios"]:
        if family == "scenarios":
            write(family, {name: scenarios.outcome(tf, name) for name in scenarios.SCENARIOS})
            continue
        answers, is_shared = {}, family in rule_cases.op_cases.FAMILIES
        shared = {case.id for case in rule_cases.op_cases.load_cases(family)} if is_shared else ()
        for label, case in rule_cases.load(family).items():
            try:
                answers[label] = answer(case)
            except REFUSALS as error:
                if label not in shared:  # It was written to be differentiated.
                    print(f"{label} is left out: {str(error).rpartition('}} ')[2]:.150}")
        if answers:
            write(family, answers)
    ops = sorted(name for name in registry.list() if hasattr(tf.raw_ops, name))
    blocked = [name for name in ops if registry.lookup(name) is None]
    write("registry", {"registered": " ".join(ops), "not differentiable": " ".join(blocked)})


if __name__ == "__main__":
    main()
