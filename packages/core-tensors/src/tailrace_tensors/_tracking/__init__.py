"""The objects that checkpoints and SavedModels walk. The hooks have TensorFlow's names."""
