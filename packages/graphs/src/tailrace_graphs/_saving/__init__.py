"""Writing SavedModels that TensorFlow loads: as objects, and as a graph for serving."""
