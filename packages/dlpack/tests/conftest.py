import pytest

from tailrace_tensors import _dispatch


@pytest.fixture(autouse=True)
def own_routes():
    """An op keeps the tier that it first ran in, so no test here may inherit or leave one."""
    _dispatch.reset()
    yield
    _dispatch.reset()
