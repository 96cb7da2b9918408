import pytest

from tailrace_tensors import _dispatch


@pytest.fixture(autouse=True)
def fresh_routes():
    """Each test reads TAILRACE_COMPILE anew, and draws random sequences from their start."""
    _dispatch.reset()
