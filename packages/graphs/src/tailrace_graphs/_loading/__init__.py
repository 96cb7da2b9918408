"""`tf.saved_model.load`: a SavedModel as objects with functions that can be called."""
