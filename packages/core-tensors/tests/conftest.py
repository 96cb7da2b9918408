import pytest

from tailrace_tensors import _dispatch


@pytest.fixture(autouse=True)
def fresh_routes():
    """An op reads TAILRACE_COMPILE when it is first used, and tests change it."""
    _dispatch.reset()
