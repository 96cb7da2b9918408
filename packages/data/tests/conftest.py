import pytest

import tailrace as tf


@pytest.fixture(autouse=True)
def no_global_seed():
    """The answers were recorded without one, and other packages' tests leave theirs set."""
    tf.random.set_seed(None)
