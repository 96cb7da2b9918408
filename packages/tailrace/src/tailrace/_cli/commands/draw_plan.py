"""`tailrace show --plan`: a drawing of what is compiled, what is not, and why."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tailrace._cli.outputs.terminal import safe
from tailrace_graphs.extend import Part

_WIDTH, _MARGIN, _LINE, _LETTER = 900, 14, 18, 7.9  # In pixels.
_INKS = {True: ("#e3f3e6", "#2b7a3d"), False: ("#fdf0dc", "#a85d00")}  # Fill, and edge.


def _write(parent: Element, text: str, inset: int, y: int, **style: str) -> int:
    """Add text below `y`. Gives where it ends."""
    text = re.sub("[\ufffe\uffff]", "?", safe(text))  # XML has no way to spell those.
    for line in textwrap.wrap(text, max(int((_WIDTH - 2 * inset) / _LETTER), 20), max_lines=12):
        y += _LINE
        SubElement(parent, "text", style, x=str(inset), y=str(y)).text = line
    return y


def _draw(parent: Element, parts: Sequence[Part], inset: int, y: int) -> int:
    """Add a box for each part, joined in order. Gives where the last ends."""
    for index, part in enumerate(parts):
        (fill, edge), group, top = _INKS[part.is_compiled], SubElement(parent, "g"), y + _MARGIN
        if index:
            SubElement(group, "path", d=f"M{_WIDTH // 2} {y}v{_MARGIN}", stroke="#555")
        width, inner = str(max(_WIDTH - 2 * inset, _MARGIN)), inset + _MARGIN
        box = SubElement(group, "rect", x=str(inset), y=str(top), width=width, rx="6")
        title = f"{'XLA' if part.is_compiled else 'Host'}: {part.title}"
        y = _write(group, title, inner, top + 2, fill=edge, **{"font-weight": "bold"})
        y = _write(group, ", ".join(f"{count}\xa0{op}" for op, count in part.ops), inner, y)
        for name, own in part.blocks:
            y = _draw(group, own, inner, _write(group, f"{name}:", inner, y + 6, fill=edge) - 6)
        y += 10
        box.attrib.update(height=str(y - top), fill=fill, stroke=edge)
    return y


def _all(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        for _, inner in part.blocks:
            yield from _all(inner)


def summary(parts: Sequence[Part]) -> str:
    """The plan in one sentence."""
    segments = [part for part in _all(parts) if part.is_compiled]
    compiled, total = (sum(n for p in some for _, n in p.ops) for some in (segments, _all(parts)))
    return f"{compiled:,} of {total:,} ops can be compiled, in {len(segments):,} segment(s)."


def svg(title: str, parts: Sequence[Part]) -> bytes:
    """The drawing, as a file."""
    font = {"font-family": "monospace", "font-size": "13"}
    root = Element("svg", font, xmlns="http://www.w3.org/2000/svg", width=str(_WIDTH))
    SubElement(root, "rect", width="100%", height="100%", fill="white")
    y = _write(root, title, _MARGIN, 6, **{"font-weight": "bold"})
    y = _draw(root, parts, _MARGIN, _write(root, summary(parts), _MARGIN, y))
    root.set("height", str(y + _MARGIN))
    return ElementTree.tostring(root, "utf-8")
