"""`tf.nn.experimental`: dropout with other sources of random numbers."""

from tailrace_tensors.nn._dropout import general_dropout, stateless_dropout

__all__ = ["general_dropout", "stateless_dropout"]
