import shutil

import pytest

from format_cases import DATA


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Work in a scratch copy of the files that TensorFlow wrote."""
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
