"""`tf.data` as programs see it. It knows structures and types, and computes through ops alone."""
