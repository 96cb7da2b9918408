import pytest

import keep_files


@pytest.mark.parametrize(
    "folder", sorted(keep_files.STORED.glob("*/*/")), ids=lambda f: f"{f.parent.name}/{f.name}"
)
def test_what_any_version_wrote_opens_whole(folder):
    keep_files.read(folder)


def test_the_present_versions_files_are_kept():
    assert not keep_files.missing(), "Run `python promises/keep_files.py` to keep them."


def test_kept_files_are_never_written_again(tmp_path):
    keep_files.keep(folder := tmp_path / "graph_defs")
    (folder / "graph.pb").write_bytes(b"kept")
    with pytest.raises(FileExistsError, match="already kept"):
        keep_files.keep(folder)
    assert (folder / "graph.pb").read_bytes() == b"kept"
