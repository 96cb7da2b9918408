"""Record the script that an installed TensorFlow gives each code point, as `start:script` runs.

python tools/make_script_table.py
"""

import textwrap
from pathlib import Path

import numpy as np
import tensorflow as tf

TABLE = "packages/core-tensors/src/tailrace_tensors/_kernels/strings/scripts.txt"


def main():
    scripts = tf.strings.unicode_script(np.arange(0x110001, dtype=np.int32)).numpy()
    starts = np.flatnonzero(np.diff(scripts, prepend=-2))
    runs = " ".join(f"{start}:{scripts[start]}" for start in starts)
    (Path(__file__).parents[1] / TABLE).write_text(textwrap.fill(runs, 100) + "\n")


if __name__ == "__main__":
    main()
