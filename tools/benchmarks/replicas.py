"""A training step on one device, two logical CPUs and two processes, beside TensorFlow's.

python tools/benchmarks/replicas.py PYTHON_WITH_TENSORFLOW

All three get the same global batch and the same cores, so the differences are overhead.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import time

MODELS = {"small": (64, 64, 300), "wide": (1024, 512, 20)}  # The width, the batch, and the steps.
LAYOUTS = "one device", "two devices", "two processes"
TURNS = 7


def seconds_a_step(tf, strategy, width, batch, steps):
    with strategy.scope():
        weights = [tf.Variable(tf.random.normal([width, width], 0, width**-0.5)) for _ in range(4)]

    def step(x):
        with tf.GradientTape() as tape:
            for w in weights:
                x = tf.nn.relu(x @ w)
            loss = tf.nn.compute_average_loss(tf.reduce_mean(x**2, 1), global_batch_size=batch)
        gradients = tape.gradient(loss, weights)
        totals = tf.distribute.get_replica_context().all_reduce("SUM", gradients)
        for w, total in zip(weights, totals):
            w.assign_sub(total * 1e-3)
        return loss

    batches = tf.data.Dataset.from_tensors(tf.random.normal([batch, width])).repeat()
    iterator = iter(strategy.experimental_distribute_dataset(batches))
    train = tf.function(lambda x: strategy.reduce("SUM", strategy.run(step, (x,)), None))
    turns = []
    for _ in range(TURNS + 3):
        start = time.perf_counter()
        for _ in range(steps):
            float(train(next(iterator)))
        turns.append((time.perf_counter() - start) / steps)
    return statistics.median(turns[3:])


def measure(layout):
    import tensorflow as tf

    if layout == "two devices":
        parts = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices()[0], parts)
    makers = (
        tf.distribute.get_strategy,
        tf.distribute.MirroredStrategy,
        tf.distribute.MultiWorkerMirroredStrategy,
    )
    strategy = makers[LAYOUTS.index(layout)]()
    print(json.dumps([seconds_a_step(tf, strategy, *sizes) for sizes in MODELS.values()]))


def run(python, layout):
    configs = [{}]
    if layout == "two processes":
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            cluster = {"worker": [f"127.0.0.1:{x.getsockname()[1]}" for x in (a, b)]}
        configs = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in range(2)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    command = [*python, __file__, "--measure", layout]
    processes = [
        subprocess.Popen(command, env=os.environ | {"TF_CONFIG": json.dumps(config)}, **pipes)
        for config in configs
    ]
    outputs = [process.communicate()[0] for process in processes]
    return json.loads(outputs[0].splitlines()[-1])


def main(peer):
    for layout in LAYOUTS:
        ours, theirs = run([sys.executable, "-m", "tailrace", "exec"], layout), run([peer], layout)
        for name, a, b in zip(MODELS, ours, theirs):
            print(f"{layout}, {name}: {a * 1e3:.2f} ms against {b * 1e3:.2f} ms, {b / a:.2f}x")


if __name__ == "__main__":
    measure(sys.argv[2]) if sys.argv[1] == "--measure" else main(sys.argv[1])
