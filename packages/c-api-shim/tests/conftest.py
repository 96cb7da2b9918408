import pytest

import tailrace_c


@pytest.fixture(scope="session")
def library():
    try:
        return tailrace_c.library_dir()
    except FileNotFoundError as error:
        pytest.skip(str(error))
