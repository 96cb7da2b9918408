"""Record what an installed TensorFlow answers to the scenarios of tf.distribute.

python tools/record_replicas.py
"""

import os
import sys
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/graphs/tests"))

import tensorflow as tf

from graph_cases import outcomes
from op_cases import write_answers
from replica_cases import ANSWERS, SCENARIOS, divide_cpu, steps_of


def main():
    tf.get_logger().setLevel("CRITICAL")
    divide_cpu(tf)
    answers = {}
    for name in SCENARIOS:
        for index, answer in enumerate(outcomes(tf, steps_of(tf, name))):
            answers[f"{name} {index}"] = answer
            if isinstance(answer, dict):  # Shown, since a slip in a step is recorded as an error.
                print(
                    f"{name} {index}: {answer['error']}: {' '.join(answer['why'].split())[-110:]}"
                )
    write_answers(ANSWERS, answers)


if __name__ == "__main__":
    main()
