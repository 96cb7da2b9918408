"""From Python to graphs: `tf.function`, and the control flow within one."""
