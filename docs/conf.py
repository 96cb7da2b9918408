"""The site: the repository's Markdown, as it stands. From the repository's root:

    sphinx-build --conf-dir docs --fresh-env --fail-on-warning --quiet . build/site

Pages are written to be read in the repository, so the menu and links to folders are made here.
A link to a source file gives a copy of it. One to a missing file or heading is a warning.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx

project = html_title = "tailrace"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "examples/*/*.md", "packages/*/*.md"]
exclude_patterns = [".*", "build", "dist"]
myst_heading_anchors = 6
smartquotes = False  # They would turn --flag into a dash and a word.
highlight_language = "text"
html_theme = "furo"
html_copy_source = html_show_copyright = html_use_index = False

MENU = {
    "Manual": "docs/*",
    "Packages": "packages/*/README",
    "Examples": "examples/*/README",
    "Project": "*",
}
LINK = re.compile(r"\[(?P<text>[^][]+)\]\((?P<path>[\w./-]+)(?P<anchor>#[\w-]+)?\)")


def _menu(pattern: str, caption: str = "") -> str:
    heading = caption and f":caption: {caption}\n"
    return f"\n\n```{{toctree}}\n:hidden:\n:glob:\n{heading}\n{pattern}\n```\n"


def _adapt(app: Sphinx, name: str, source: list[str]) -> None:
    folder = Path(app.srcdir, name).parent

    def relink(link: re.Match[str]) -> str:
        """A folder stands for its README. The site has nothing to show for one without."""
        text, path, anchor = link.groups("")
        if (folder / path / "README.md").is_file():
            return f"[{text}]({path}/README.md{anchor})"
        return text if (folder / path).is_dir() else link[0]

    source[0] = LINK.sub(relink, source[0])
    if name == root_doc:
        source[0] += "".join(_menu(pattern, caption) for caption, pattern in MENU.items())
    elif Path(name).name == "README" and len(list(folder.glob("*.md"))) > 1:
        source[0] += _menu("*")


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", _adapt)
    app.connect("build-finished", _add_index)
