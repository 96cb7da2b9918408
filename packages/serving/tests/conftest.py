import pytest

from serving_support import require_sandbox, save_model


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Two SavedModels, by the number that their default signature multiplies by."""
    require_sandbox()
    return {n: save_model(tmp_path_factory.mktemp("model"), float(n)) for n in (2, 3)}
