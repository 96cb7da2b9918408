"""Record what an installed TensorFlow computes in the small TF1 programs.

python tools/record_v1.py
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "packages/tailrace/tests"))

import tensorflow as tf

from v1_programs import ANSWERS, PROGRAMS, answers

if __name__ == "__main__":
    rows = (json.dumps([f.__name__, answers(tf.compat.v1, f)]) for f in PROGRAMS)
    ANSWERS.write_text("\n".join(rows) + "\n")
