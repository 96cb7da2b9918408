"""Rules for the layers of neural networks, most of which have an op for their gradient."""
