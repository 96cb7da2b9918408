"""Checkpoints of objects: `tf.train.Checkpoint`, its manager, and the graph that they walk."""
