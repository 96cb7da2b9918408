"""Pins, bumps and the checks of a release, on a made-up repository."""

import json

import pytest

import bump
import check_installs
import check_packages
import workspace


def add(root, folder, needs=(), changelog="## 1.2.3\n", **extras):
    (place := root / "packages" / folder).mkdir(parents=True, exist_ok=True)
    name = folder if folder == "tailrace" else f"tailrace-{folder}"
    settings = {"name": name, "version": "1.2.3", "dependencies": needs}
    settings |= {f"optional-dependencies.{extra}": lines for extra, lines in extras.items()}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    (place / "pyproject.toml").write_text("\n".join(["[project]", *lines]))
    (place / "CHANGELOG.md").write_text(changelog)
    return workspace.Package(place)


@pytest.fixture
def root(tmp_path):
    add(tmp_path, "low", ["numpy>=2"], "## Unreleased\n\n- More.\n\n## 1.2.3\n", s3=["s3fs>=1"])
    add(tmp_path, "side", ["Tailrace_Low>=1,<2"])
    extras = {"s3": ["tailrace-low[s3]"], "side": ["tailrace-side>=1,<2"]}
    add(tmp_path, "tailrace", ["tailrace-low>=1.2,<1.3"], **extras)
    return tmp_path


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        (["low"], ["tailrace-low"]),
        (["tailrace-side"], ["tailrace-low", "tailrace-side"]),
        (["tailrace"], ["tailrace", "tailrace-low"]),
        (["Side[]", "low[S3]"], ["tailrace-low", "tailrace-low[s3]", "tailrace-side"]),
        (["tailrace[s3]"], ["tailrace", "tailrace[s3]", "tailrace-low", "tailrace-low[s3]"]),
    ],
)
def test_pins_name_what_is_needed_and_no_more(root, wanted, names):
    assert [pin.partition(" @ file:")[0] for pin in workspace.pins(wanted, root)] == names


def test_pins_on_tags_and_wheels(root):
    assert workspace.pins(["low"], root, git="https://example.org/r") == [
        "tailrace-low @ git+https://example.org/r@low-v1.2.3#subdirectory=packages/low"
    ]
    (root / "tailrace_low-1.2.2-py3-none-any.whl").touch()
    with pytest.raises(LookupError, match=r"one tailrace_low-1\.2\.3-\*\.whl, but holds 0"):
        workspace.pins(["low"], root, wheels=root)
    (wheel := root / "tailrace_low-1.2.3-py3-none-any.whl").touch()
    assert workspace.pins(["low"], root, wheels=root) == [f"tailrace-low @ {wheel.as_uri()}"]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("lwo", "are: low, side, tailrace"),
        ("low,side", "not one name"),
        ("low[gs]", "'gs'. It has: s3"),
    ],
)
def test_an_unknown_name_lists_the_known(root, wanted, message):
    with pytest.raises(LookupError, match=message):
        workspace.pins([wanted], root)


@pytest.mark.parametrize(
    ("part", "version", "broken"),
    [
        ("patch", "1.2.4", []),
        ("minor", "1.3.0", ["tailrace"]),
        ("major", "2.0.0", ["side", "tailrace"]),
    ],
)
def test_bump(root, capsys, part, version, broken):
    bump.main(["low", part], root)
    assert [p.version for p in workspace.packages(root).values()] == [version, "1.2.3", "1.2.3"]
    assert (root / "packages/low/CHANGELOG.md").read_text().startswith(f"## {version}\n\n- More.")
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines if " needs " in line] == broken


@pytest.mark.parametrize("changelog", ["## 1.2.3\n- Old.", "## Unreleased\n\n## 1.2.3\n- Old."])
def test_a_bump_with_nothing_to_tell_changes_nothing(root, changelog):
    package = add(root, "low", changelog=changelog)
    with pytest.raises(SystemExit, match="what changed"):
        bump.main(["low", "minor"], root)
    assert package.version == "1.2.3"


def test_a_sound_repository_has_no_release_fault(root):
    packages = workspace.packages(root).values()
    assert [fault for package in packages for fault in check_packages.release_faults(package)] == []


@pytest.mark.parametrize(
    ("folder", "settings", "fault"),
    [
        ("new", {}, "neither needs it nor has an extra"),
        ("side", {"changelog": "## 1.2.2"}, "has no '## 1.2.3'"),
        ("side", {"needs": ["tailrace-low>=1"]}, "needs a range"),
        ("side", {"needs": ["tailrace-low>=2,<3"]}, "leaves out"),
        ("side", {"needs": ["numpy"]}, "needs a lowest version"),
        ("side", {"needs": ["tailrace-lwo>=1,<2"]}, "no package of this repository"),
    ],
)
def test_release_faults(root, folder, settings, fault):
    (found,) = check_packages.release_faults(add(root, folder, **settings))
    assert fault in found


def test_asking_the_index_for_a_sibling_fails_an_install(tmp_path):
    (page := tmp_path / "index").mkdir()
    with check_installs.local_index(page) as index:
        user = check_installs.User(tmp_path / "user", index, "uv")
        with pytest.raises(check_installs.Failure, match="asked the index for /tailrace-base/"):
            user.install("tailrace-base")
