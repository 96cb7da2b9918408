"""Gradients through the If and While nodes that TensorFlow wrote."""

import loop_cases
from graph_cases import Models

MODELS = Models()


@MODELS.module
def programs(tf):
    return loop_cases.module(tf)


@MODELS.on(programs)
def tape_around_a_loaded_loop(tf, loaded):
    for x in (loop_cases.X, -loop_cases.X):
        with tf.GradientTape() as tape:
            y = loaded.recurrence(x, 0)
        yield lambda y=y, tape=tape: tape.gradient(y, loaded.w)
