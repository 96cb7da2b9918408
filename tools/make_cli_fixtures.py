"""Write the command line's test models, and TensorFlow's answers about them. Needs TensorFlow.

python tools/make_cli_fixtures.py
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
DATA = Path(__file__).parent.parent / "packages/tailrace/tests/data/cli"
RUN = "run --dir tf1 --tag_set serve --signature_def"
SAVED_MODEL_CLI = [
    "show --dir tf1",
    "show --dir tf1 --tag_set serve",
    "show --dir tf1 --tag_set serve --signature_def sparse",
    "show --dir tf1 --all",
    "show --dir tf2 --all",
    f"{RUN} serving_default --input_exprs x=[[0,0.25],[1,2]]",
    f'{RUN} examples --input_examples examples=[{{"age":[2.5],"city":["Oslo"]}},{{"age":[4.0]}}]',
]


def taking(**specs):
    return tf.function(input_signature=[tf.TensorSpec(*s, name=n) for n, s in specs.items()])


class Model(tf.Module):
    """Each signature is simple enough to check by arithmetic."""

    def __init__(self):
        self.weights = tf.Variable([1.0, 10.0, 100.0], name="weights")

    @taking(x=([None, 3], tf.float32))
    def serving_default(self, x):
        return {"y": tf.reduce_sum(x * self.weights, 1), "twice": 2 * x}

    @taking(city=([None, 1], tf.string), age=([None], tf.int32), rate=([None], tf.float32))
    def people(self, city, age, rate):
        return {"city": city[:, 0], "score": tf.cast(age, tf.float32) * rate}

    @taking(ids=([None, None], tf.int64))
    def tokens(self, ids):
        return {"ids": ids, "total": tf.reduce_sum(ids, 1)}

    @taking(x=([2], tf.float32))
    def pair(self, x):
        return {"y": x + 1}

    @taking(x=([None], tf.float32))
    def mean(self, x):
        return {"mean": tf.reduce_mean(x), "y": x}

    @taking(x=([], tf.float32))
    def odd(self, x):
        return {
            "complex": tf.complex(x, -x),
            "bfloat16": tf.cast(x, tf.bfloat16),
            "limits": tf.stack([x / 0, -x / 0, x / 0 - x / 0]),
            "=[bold]\x1b[31m": x > 0,
        }

    @taking(image=([None, None, None, 3], tf.float32))
    def image(self, image):
        return {"image": image}

    @taking(audio=([None, None], tf.float32))
    def audio(self, audio):
        return {"audio": audio}

    @taking(data=([None], tf.string))
    def echo(self, data):
        return {"data": data}

    @tf.function
    def scale(self, x, options, factor=2, *, name="a"):
        return x * factor


def write_tf2():
    model = Model()
    model.scale(tf.ones([2]), [1, "b"], name="c")
    names = ["serving_default", "people", "tokens", "pair", "mean", "odd", "image", "audio", "echo"]
    tf.saved_model.save(model, DATA / "tf2", {name: getattr(model, name) for name in names})
    (DATA / "tf2/fingerprint.pb").unlink()


def write_tf1():
    """y = x @ [[1], [10]] + bias, as a SavedModel, a checkpoint and a frozen graph."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 2], "x")
        bias = v1.placeholder_with_default(0.5, [], "bias")
        weights = v1.get_variable("weights", initializer=[[1.0], [10.0]], use_resource=False)
        y = tf.add(tf.matmul(x, weights, name="product"), bias, "y")
        session.run(weights.initializer)
        frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
        (DATA / "frozen.pb").write_bytes(frozen.SerializeToString())
        v1.train.Saver().save(session, str(DATA / "checkpoint/model"), write_state=False)

        examples = v1.placeholder(tf.string, [None], "examples")
        features = {
            "age": tf.io.FixedLenFeature([], tf.float32),
            "city": tf.io.FixedLenFeature([], tf.string, "nowhere"),
        }
        text = v1.placeholder(tf.string, [None], "text")
        composites = {"ragged": tf.strings.split(text), "sparse": v1.string_split(text)}
        python = v1.py_func(np.negative, [x], tf.float32)
        signatures = {
            "serving_default": ({"x": x}, {"y": y}),
            "examples": ({"examples": examples}, tf.io.parse_example(examples, features)),
            "sparse": ({"text": text}, composites),
            "python": ({"x": x}, {"y": python}),
        }
        builder = v1.saved_model.Builder(str(DATA / "tf1"))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {k: v1.saved_model.predict_signature_def(*pair) for k, pair in signatures.items()},
        )
        builder.add_meta_graph(["train", "gpu"])
        builder.save()


def write_media():
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 10
    (DATA / "picture.png").write_bytes(tf.io.encode_png(pixels).numpy())
    (DATA / "sound.wav").write_bytes(tf.audio.encode_wav([[0.0], [0.5], [-0.25]], 8000).numpy())


def saved_model_cli(command):
    program = Path(sys.executable).with_name("saved_model_cli")
    done = subprocess.run([program, *command.split()], cwd=DATA, capture_output=True, check=True)
    return done.stdout.decode()


if __name__ == "__main__":
    shutil.rmtree(DATA, ignore_errors=True)
    (DATA / "checkpoint").mkdir(parents=True)
    write_tf2()
    write_tf1()
    write_media()
    answers = {command: saved_model_cli(command) for command in SAVED_MODEL_CLI}
    (DATA / "saved_model_cli.json").write_text(json.dumps(answers, indent=1) + "\n")
