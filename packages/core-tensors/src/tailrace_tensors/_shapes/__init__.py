"""Shape inference: what is known of an op's outputs before it runs.

`inference.infer` is the way in. It knows what a TensorFlow graph knows, and by design no more, so
that a program sees the same `None`s under both. The rules load on its first call.
"""
