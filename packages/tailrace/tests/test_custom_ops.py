import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tailrace as tf

PAGE = Path(__file__).parents[3] / "docs/custom-ops.md"
EXAMPLE = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1]
GRAPH = """
import tailrace as tf
graph_def = tf.compat.v1.GraphDef()
graph_def.node.add(name="x", op="Placeholder").attr["dtype"].type = tf.int32.as_datatype_enum
graph_def.node.add(name="y", op="ZeroOut", input=["x"]).attr["T"].type = tf.int32.as_datatype_enum
tf.import_graph_def(graph_def, name="")
print(tf.compat.v1.Session().run("y:0", {"x:0": [7, 8]}))
"""


def printed(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@pytest.mark.parametrize("mode", ["never", "always"])
def test_the_documented_kernel_runs_eagerly_and_in_a_graph(mode):
    assert printed(EXAMPLE + GRAPH, TAILRACE_COMPILE=mode) == "[0 4 0]\n[7 0]\n"


def test_an_entry_point_supplies_a_kernel(tmp_path):
    (tmp_path / "plugin.py").write_text(EXAMPLE.partition("print(")[0])
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tailrace.kernels]\nzero_out = plugin\n")
    assert printed(GRAPH, PYTHONPATH=str(tmp_path)) == "[7 0]\n"


@pytest.mark.parametrize(
    ("op", "signature", "message"),
    [
        ("AddV2", {}, "already has a kernel"),
        ("Abort", {"inputs": ["x: float32"]}, "defined already"),
        ("Mine", {"inputs": ["x: T"]}, "a type attribute in attrs"),
        ("Mine", {"attrs": {"n": "integer"}}, "not a kind of attribute"),
    ],
)
def test_a_wrong_registration_is_refused(op, signature, message):
    with pytest.raises(ValueError, match=message):
        tf.register_kernel(op, **signature)(lambda xp, x: x)
