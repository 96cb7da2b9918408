"""Save the test models of tailrace-graphs with an installed TensorFlow, and record its answers.

It needs tf_keras and keras too: python tools/make_graph_fixtures.py [FAMILY ...]
"""

import contextlib
import os
import sys
import tempfile
import zipfile
from pathlib import Path

os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3", TF_USE_LEGACY_KERAS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/core-tensors/tests"))
sys.path.insert(0, str(Path(__file__).parents[1] / "packages/graphs/tests"))

import tensorflow as tf

import graph_cases
import op_cases

UNUSED = ("fingerprint.pb", "keras_metadata.pb")


def pack(folders, target):
    """Zip these folders, with no dates."""
    with zipfile.ZipFile(target, "w") as archive:
        for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
            if path.is_file() and path.name not in UNUSED:
                data = path.read_bytes()
                for private in (graph_cases.HERE.parents[2], sys.prefix, Path.cwd()):
                    assert os.fsencode(private) not in data, f"{path} names {private}"
                archive.writestr(zipfile.ZipInfo(path.as_posix()), data, zipfile.ZIP_DEFLATED, 9)


def record(family):
    models, answers = graph_cases.load_models(family), {}
    for name, save in models.savers.items():
        os.mkdir(name)
        save(tf, name)
    pack(models.savers, graph_cases.DATA / f"{family}.zip")
    for name, (model, scenario) in models.scenarios.items():
        for index, answer in enumerate(graph_cases.outcomes(tf, scenario(tf, model))):
            answers[f"{name} {index}"] = answer
            if isinstance(answer, dict):  # Shown, since a slip in a step is recorded as an error.
                why = " ".join(answer["why"].split())
                print(f"{name} {index}: {answer['error']}: {why[-110:]}")
    op_cases.write_answers(graph_cases.DATA / f"{family}.json", answers)


def main():
    tf.get_logger().setLevel("ERROR")
    for family in sys.argv[1:] or graph_cases.FAMILIES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            record(family)


if __name__ == "__main__":
    main()
