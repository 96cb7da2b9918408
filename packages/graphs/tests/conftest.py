import zipfile

import pytest

from graph_cases import DATA
from tailrace_tensors._runtime import background, tiers


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A folder with every test model in it, by name."""
    folder = tmp_path_factory.mktemp("models")
    for path in DATA.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
    return folder


@pytest.fixture(params=["never", "always", "auto"])
def mode(request, monkeypatch):
    """Each tier. In auto, a kind of call runs op by op once, and then compiled."""
    monkeypatch.setenv("TAILRACE_COMPILE", request.param)
    monkeypatch.setattr(tiers, "SECONDS_BEFORE_COMPILING", 1e-12)
    monkeypatch.setattr(tiers, "SHORTEST_RUN_TO_COMPILE", 0)
    monkeypatch.setattr(background._Queue, "is_enabled", False)
    return request.param
