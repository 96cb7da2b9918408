"""What the names of branches and git tags mean for a release."""

import re
from datetime import date

RELEASE_BRANCH = re.compile(r"refs/heads/r([0-9]+(?:\.[0-9]+)+[\w.-]{0,64})", re.ASCII)
RELEASE_TAG = re.compile(r"([\w.-]+)-v([0-9]+\.[0-9]+\.[0-9]+)", re.ASCII)


def image_tags(ref: str, default_branch: str, day: date) -> list[str]:
    """The tags of the images that are built from a git ref, such as `refs/heads/r2.9`."""
    if ref == f"refs/heads/{default_branch}":
        return [f"nightly-{day:%Y%m%d}", "nightly"]
    if release := RELEASE_BRANCH.fullmatch(ref):
        return [release[1]]
    raise ValueError(
        f"Images come from the branch {default_branch!r} or one such as 'r2.9', not from {ref!r}."
    )


def folder_and_version(tag: str) -> tuple[str, str]:
    """The package's folder and the version that a git tag releases."""
    if not (release := RELEASE_TAG.fullmatch(tag)):
        raise ValueError(f"A release's tag has the form FOLDER-vX.Y.Z, which {tag!r} has not.")
    return release[1], release[2]
