"""Branches and tags lead to the right images and uploads, and a faulty release is refused."""

import re
from datetime import UTC, datetime

import pytest

import images
import publish
import tags
import workspace

NOW = datetime(2031, 2, 3, 4, 5, 6, tzinfo=UTC)


@pytest.mark.parametrize(
    ("branch", "default", "expected"),
    [
        ("main", "main", ["nightly-20310203", "nightly"]),
        ("rolling", "rolling", ["nightly-20310203", "nightly"]),
        ("r2.9", "main", ["2.9"]),
        ("r10.12.1", "main", ["10.12.1"]),
        ("r2.9-rc1r", "main", ["2.9-rc1r"]),
    ],
)
def test_image_tags(branch, default, expected):
    assert tags.image_tags(f"refs/heads/{branch}", default, NOW) == expected


@pytest.mark.parametrize(
    "ref",
    ["heads/refactor", "heads/rr2.9", "heads/2.9", "heads/r2.9/fix", "heads/nightly", "tags/r2.9"],
)
def test_no_other_ref_overwrites_an_image(ref):
    with pytest.raises(ValueError, match=re.escape(ref)):
        tags.image_tags(f"refs/{ref}", "main", NOW)


def test_every_package_has_a_tag_that_leads_back_to_it():
    for package in workspace.packages().values():
        assert tags.folder_and_version(package.tag) == (package.folder.name, package.version)
    assert tags.folder_and_version("tf-v1-compat-v2.0.13") == ("tf-v1-compat", "2.0.13")


@pytest.mark.parametrize(
    "text",
    ["base filesystems[s3,gcs]", " Base,\nfilesystems [s3, GCS], ", "base,filesystems[s3,gcs]"],
)
def test_a_list_of_packages_as_typed(text):
    assert images.requests(text) == ["base", "filesystems[s3,gcs]"]


@pytest.mark.parametrize("text", ["base;formats", "base[s3", "--help", "base==0.1", "base[a]b"])
def test_a_malformed_list_is_refused(text):
    with pytest.raises(ValueError, match="NAME"):
        images.requests(text)


@pytest.mark.parametrize(
    ("variant", "wanted", "message"),
    [
        ("gpu", "base", "cpu, cuda, tpu"),
        ("cpu", "bass", "no package 'bass'"),
        ("cpu", "base[s4]", "no extra 's4'"),
    ],
)
def test_an_impossible_image_is_refused_before_a_build(variant, wanted, message):
    with pytest.raises((LookupError, ValueError), match=message):
        images.Image(variant, [wanted])


def test_an_image_is_labelled_with_what_it_holds():
    base, filesystems = workspace.find("base"), workspace.find("filesystems")
    assert images.Image("cpu", ["filesystems[s3]"]).build_options("", NOW, revision="abc") == [
        "--build-arg=VARIANT=cpu",
        "--build-arg=PACKAGES=filesystems[s3]",
        "--build-arg=BUILD_DATE=20310203",
        "--label=org.opencontainers.image.revision=abc",
        "--label=org.opencontainers.image.created=2031-02-03T04:05:06+00:00",
        f"--label=tailrace.version.tailrace-base={base.version}",
        f"--label=tailrace.version.tailrace-filesystems={filesystems.version}",
    ]


@pytest.mark.parametrize("variant", ["cuda", "tpu"])
def test_an_accelerator_has_its_package(variant):
    assert workspace.find("core-tensors") in images.Image(variant, ["base"]).packages()


def test_each_variant_that_works_is_pushed_and_no_other(monkeypatch):
    def try_out(image):
        if image.variant == "cuda":
            raise ValueError("It misreads.")

    calls = []
    monkeypatch.setattr(images, "buildah", lambda *words: calls.append(words))
    monkeypatch.setattr(images.Image, "try_out", try_out)
    monkeypatch.setattr("sys.argv", ["", "--push=host/Me/Fork", "--ref=refs/heads/r2.9"])
    with pytest.raises(SystemExit, match="cuda image failed: It misreads"):
        images.main()
    pushed = [words[-1] for words in calls if words[0] == "push"]
    assert pushed == [f"docker://host/me/fork-{x}:2.9" for x in ("cpu", "tpu", "serving")]


TOP = """
dependencies = ["Tailrace_Low>=0.2,<0.3", "numpy>=2"]
[project.optional-dependencies]
more = ["tailrace-low-side[x]>=1,<2"]
all = ["tailrace-top[more]"]
"""
RELEASED = ["low-v0.2.10", "low-side-v1.0.0", "unrelated"]


@pytest.fixture
def root(tmp_path):
    for name, rest in (("low", ""), ("low-side", ""), ("top", TOP)):
        (folder := tmp_path / "packages" / name).mkdir(parents=True)
        head = f'[project]\nname = "tailrace-{name}"\nversion = "1.2.3"\n'
        (folder / "pyproject.toml").write_text(head + (rest or "dependencies = []"))
        (folder / "CHANGELOG.md").write_text("# Changes\n\n## Unreleased\n\n## 1.2.3\n\n- One.\n")
    return tmp_path


def test_a_sound_tag_names_its_package(root):
    assert publish.check("top-v1.2.3", RELEASED, root).name == "tailrace-top"
    assert publish.check("low-side-v1.2.3", [], root).name == "tailrace-low-side"


@pytest.mark.parametrize(
    ("tag", "released", "message"),
    [
        ("v1.2.3", RELEASED, "FOLDER-vX.Y.Z"),
        ("top-v1.2", RELEASED, "FOLDER-vX.Y.Z"),
        ("tip-v1.2.3", RELEASED, "no package 'tip'"),
        ("top-v1.2.4", RELEASED, "its tag is top-v1.2.3"),
        ("tailrace-top-v1.2.3", RELEASED, "its tag is top-v1.2.3"),
        ("top-v1.2.3", ["low-v0.1.9", "low-v0.3.0", "low-side-v1.0.0"], "no tag low-vX"),
        ("top-v1.2.3", ["low-side-v0.2.0", "low-side-v1.0.0"], "no tag low-vX"),
        ("top-v1.2.3", ["low-v0.2.0"], "no tag low-side-vX"),
    ],
)
def test_a_faulty_tag_is_refused(root, tag, released, message):
    with pytest.raises((LookupError, ValueError), match=message):
        publish.check(tag, released, root)


@pytest.mark.parametrize("text", ["## Unreleased\n- As in 1.2.3", "## 1.2.30", "### 1.2.3"])
def test_a_version_needs_its_heading_in_the_changelog(root, text):
    (root / "packages/low/CHANGELOG.md").write_text(text)
    with pytest.raises(ValueError, match="has no heading"):
        publish.check("low-v1.2.3", [], root)


@pytest.mark.parametrize(
    ("platform", "count"), [("any", 2), ("manylinux_2_28_x86_64", 2), ("linux_x86_64", 1)]
)
def test_only_files_of_that_package_which_an_index_takes_are_uploaded(root, platform, count):
    names = ["tailrace_low-1.2.3.tar.gz", f"tailrace_low-1.2.3-py3-none-{platform}.whl"]
    for name in (*names, "tailrace_low-1.2.2.tar.gz", "tailrace_low_side-1.2.3-py3-none-any.whl"):
        (root / name).touch()
    assert [file.name for file in publish.files(workspace.find("low", root), root)] == names[:count]
