"""Record what an installed TensorFlow answers to the cases of tf.data.

python tools/record_pipelines.py
"""

import json
import os
import sys
import tempfile
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/data/tests"))

import tensorflow as tf

from pipeline_cases import GROUPS
from pipeline_outcomes import ANSWERS, attempt


def main():
    tf.get_logger().setLevel("ERROR")
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for group in GROUPS:
            for name, case in group(tf, Path(folder)).items():
                answer = attempt(tf, case)
                lines.append(json.dumps([name, answer], separators=(",", ":")) + "\n")
                if str(answer).endswith("Error"):  # A slip in a case is recorded as an error too.
                    print(f"{name}: {answer}")
    ANSWERS.write_text("".join(lines))


if __name__ == "__main__":
    main()
