"""The examples on every page of the site run, and print what the page says that they do.

A page's `python`, `sh` and `console` blocks run in order, in one process and one namespace, in a
folder that holds only a copy of examples/. A comment after a `print` is its output, as are the
lines after a `$` command. In either, `...` stands for any text.

Left out are shell blocks that install or build (see SETUP), and a block that comes right after
`<!-- not run: reason -->`. Any other shell block has to call `tailrace` or `cc`.
"""

import ast
import collections
import doctest
import io
import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
PATTERNS = runpy.run_path(str(ROOT / "docs/conf.py"))["include_patterns"]
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))

SHELLS = {"sh", "bash", "shell", "console"}
NOT_RUN = re.compile(r"<!-- not run: \S.*-->", re.DOTALL)
SETUP = re.compile(r"\b(pip[3x]?|uvx?|nox|git|docker|buildah) |\bpython3? (tools/|ci/)|\.ci/run")
PRODUCT = re.compile(r"(^|[\s(])(tailrace|cc) ")


class Block(NamedTuple):
    line: int  # That of the opening fence.
    language: str
    code: str


def examples(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    for before, token in zip([None, *tokens], tokens):
        if token.type != "fence" or (before and NOT_RUN.match(before.content.strip())):
            continue
        language, commands = token.info.strip(), re.sub(r"(^|\s)#.*", "", token.content)
        if language == "python" or (language in SHELLS and not SETUP.search(commands)):
            yield Block(token.map[0] + 1, language, token.content)


def compare(place, shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.DONT_ACCEPT_TRUE_FOR_1
    if not doctest.OutputChecker().check_output(shown, printed, flags):
        sys.exit(f"{place} shows\n{shown}\nbut the example printed\n{printed}")


def run_python(page, block, namespace):
    printed = collections.defaultdict(io.StringIO)

    def record(*values, **options):
        print(*values, **{"file": printed[sys._getframe(1).f_lineno], **options})

    namespace["print"] = record
    source = "\n" * block.line + block.code  # So that lines have the page's numbers.
    exec(compile(source, page, "exec"), namespace)
    lines = source.encode().split(b"\n")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print":
            after = lines[node.end_lineno - 1][node.end_col_offset :].decode().strip()
            if after.startswith("#"):
                compare(f"{page}:{node.lineno}", after[1:], printed[node.lineno].getvalue())


def run_shell(page, block):
    place = f"{page}:{block.line}"
    if not PRODUCT.search(block.code):
        sys.exit(f"{place} calls neither tailrace nor cc. Put <!-- not run: reason --> before it.")
    steps = [(block.code, "...")]
    if block.language == "console":
        steps = re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", block.code, re.MULTILINE)
        if not steps:
            sys.exit(f"{place} has no line that starts with $.")
    for command, shown in steps:
        words = ["bash", "-e", "-o", "pipefail", "-c", command]
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode:
            sys.exit(f"{place} exited with {done.returncode}:\n{done.stdout}")
        compare(place, shown, done.stdout)


def run_page(page, folder):
    """In a process of its own, since examples register kernels and set seeds."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    return subprocess.run(
        [sys.executable, "-P", __file__, page],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )


def skip_what_this_machine_lacks(code):
    if re.search(r"\bcc ", code) and not (sys.platform == "linux" and shutil.which("cc")):
        pytest.skip("The C API needs Linux and a C compiler.")
    if re.search(r"--sandbox|Sandbox\(", code):
        from tailrace_sandbox import protections

        for name, in_force, detail in protections()[:4]:
            if not in_force:
                pytest.skip(f"{name}: {detail}")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(examples(page))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_examples_run(page, tmp_path):
    skip_what_this_machine_lacks("".join(block.code for block in examples(page)))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("package", sorted(ROOT.glob("packages/*/")), ids=lambda path: path.name)
def test_a_package_opens_with_an_example_that_is_run(package):
    lines = (package / "README.md").read_text("utf-8").splitlines()
    first = next(number for number, line in enumerate(lines, 1) if line.startswith("```"))
    assert first in [block.line for block in examples(package / "README.md")]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```python\nx = 1\n```\n```python\nprint(x + 1)  # 3\n```", "page.md:5 shows"),
        ("```python\nif False:\n    print(1)  # 1\n```", "page.md:3 shows"),
        ("<!-- not run: -->\n```python\n1 / 0\n```", "ZeroDivisionError"),
        ("```console\n$ echo tailrace \\\n  runs\ntailrace walks\n```", "printed\ntailrace runs"),
        ("```sh\nfalse\necho tailrace runs\n```", "exited with 1"),
        ("```sh\nls\n```", "calls neither"),
    ],
)
def test_a_wrong_page_fails(text, complaint, tmp_path):
    (tmp_path / "page.md").write_text(text)
    done = run_page("page.md", tmp_path)
    assert done.returncode == 1
    assert complaint in done.stderr


def test_blocks_are_left_out_only_by_the_rules(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "<!-- not run: a template -->\n```python\nNAME\n```\n"
        "```sh\ncd checkout\npip install .\ntailrace doctor\n```\n"
        "```sh\ntailrace doctor  # after pip has run\n```\n"
    )
    assert [block.line for block in examples(page)] == [10]


if __name__ == "__main__":
    page, namespace = Path(sys.argv[1]), {"__name__": "__main__"}
    for block in examples(page):
        if block.language == "python":
            run_python(page, block, namespace)
        else:
            run_shell(page, block)
