"""Record what an installed TensorFlow answers to the op cases of tailrace-core-tensors.

python tools/record_answers.py [FAMILY ...]
"""

import os
import sys
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))

import tensorflow as tf

import op_cases


def main():
    op_cases.ANSWERS.mkdir(parents=True, exist_ok=True)
    for family in sys.argv[1:] or op_cases.FAMILIES:
        answers = {case.id: op_cases.outcome(tf, case) for case in op_cases.load_cases(family)}
        for label, answer in answers.items():
            if isinstance(answer, dict):  # Shown, since a slip in a case is recorded as an error.
                print(f"{label}: {answer['error']}: {answer['why'].rpartition('}} ')[2]:.110}")
        op_cases.write_answers(op_cases.ANSWERS / f"{family}.json", answers)


if __name__ == "__main__":
    main()
