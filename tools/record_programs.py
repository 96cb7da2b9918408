"""Record what an installed TensorFlow answers to the scenarios of tf.function and AutoGraph.

python tools/record_programs.py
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
from program_cases import ANSWERS, SCENARIOS


def main():
    tf.get_logger().setLevel("ERROR")
    answers = {}
    for name, scenario in SCENARIOS.items():
        for index, answer in enumerate(outcomes(tf, scenario(tf))):
            answers[f"{name} {index}"] = answer
            if isinstance(answer, dict):  # Shown, since a slip in a step is recorded as an error.
                print(
                    f"{name} {index}: {answer['error']}: {' '.join(answer['why'].split())[-110:]}"
                )
    write_answers(ANSWERS, answers)


if __name__ == "__main__":
    main()
