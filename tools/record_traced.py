"""Record what an installed TensorFlow makes of the API cases in a graph, and under a tape.

python tools/record_traced.py [FAMILY ...]

Run record_answers.py first. A case that TensorFlow cannot trace, or differentiate, gets no entry.
"""

import contextlib
import json
import logging
import os
import sys
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))

import tensorflow as tf

import op_cases
import traced_cases


def in_graph(case, unknown, eager):
    got, shapes, refused = traced_cases.traced(tf, case, unknown)
    if isinstance(got, dict) or isinstance(eager, str):
        kinds = eager, "InvalidArgumentError", "ValueError"  # Others say that it cannot trace.
        is_refusal = isinstance(got, dict) and isinstance(eager, str) and got["error"] in kinds
        return {"error": got["error"]} if is_refusal else {}
    try:
        op_cases.assert_same_outcome(got, eager, case.tolerance)
    except AssertionError:  # A graph draws other random numbers, for one.
        return {"refused": refused, "shapes": shapes, "differs": True}
    return {"refused": refused, "shapes": shapes}


def under_tape(case, unknown, eager):
    gradients, refused = traced_cases.differentiated(tf, case)
    return {"refused": refused, "gradients": gradients} if gradients else {}


def main():
    tf.debugging.disable_traceback_filtering()
    tf.get_logger().setLevel(logging.CRITICAL)
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    traced_cases.TRACED_ANSWERS.mkdir(exist_ok=True)
    modes = dict.fromkeys(traced_cases.UNKNOWNS, in_graph) | {"tape": under_tape}
    for family in sys.argv[1:] or traced_cases.API_FAMILIES:
        eager, lines = json.loads((op_cases.ANSWERS / f"{family}.json").read_text()), []
        for case in op_cases.load_cases(family):
            answers = {}
            for mode, record in modes.items():
                if mode == "ranks" and family in ("api_operators", "api_ragged"):  # Ours need one.
                    continue
                with contextlib.suppress(Exception):
                    if answer := record(case, mode, eager[case.id]):
                        answers[mode] = {key: x for key, x in answer.items() if x != []}
            lines.append(json.dumps({case.id: answers}, separators=(",", ":"))[1:-1])
        path = traced_cases.TRACED_ANSWERS / f"{family}.json"
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
