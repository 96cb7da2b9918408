"""Record what an installed TensorFlow answers to the tests of traced branches and loops.

python tools/record_control_flow.py
"""

import os
import sys
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/graphs/tests"))

import tensorflow as tf

from control_cases import ANSWERS, RULES, outcome_of
from graph_cases import outcomes
from loop_cases import COUNTS, PROGRAMS, calls, derivatives, make
from op_cases import write_answers


def main():
    tf.get_logger().setLevel("ERROR")
    answers = {name: outcome_of(tf, name) for name in RULES}
    for name in PROGRAMS:  # Run eagerly, so that no graph's gradient is taken on trust.
        function, w = make(tf, name)
        for n, found in zip(COUNTS, outcomes(tf, calls(tf, derivatives(tf, function, w, 2), w))):
            assert isinstance(found, list), (name, found)
            answers[f"{name} {n}"] = [x for x in found if x[0] != "string"]
    write_answers(ANSWERS, answers)


if __name__ == "__main__":
    main()
