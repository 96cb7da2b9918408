"""An interface as sorted lines. Members are indented, and a name's aliases share its line.

`tailrace{,.math}.add` stands for `tailrace.add` and `tailrace.math.add`, as it does in a shell.
"""

import collections
import re

from interface import Interface


def _joined(modules: list[str], name: str) -> str:
    if len(modules) == 1:
        return f"{modules[0]}.{name}" if modules[0] else name
    top = modules[0].partition(".")[0]
    return f"{top}{{{','.join(module.removeprefix(top) for module in modules)}}}.{name}"


def dump(interface: Interface) -> str:
    bodies = collections.defaultdict(str)
    for (name, member), detail in sorted(interface.items()):
        bodies[name] += (f"  {member}" if member else "") + f": {detail}\n"
    homes = collections.defaultdict(list)
    for name, body in bodies.items():
        module, _, last = ("", "", name) if " " in name else name.rpartition(".")
        homes[module.partition(".")[0], last, body].append(module)
    entries = [(sorted(modules), last, body) for (_, last, body), modules in homes.items()]
    entries.sort(key=lambda entry: (entry[0][0], entry[1]))
    return "".join(_joined(modules, last) + body for modules, last, body in entries)


def load(text: str) -> Interface:
    interface, names = {}, []
    for line in text.splitlines():
        label, _, detail = line.partition(": ")
        if label.startswith(" "):
            member = label.strip()
        elif braces := re.fullmatch(r"(\w+)\{(.*)\}(.*)", label):
            member, names = "", [braces[1] + part + braces[3] for part in braces[2].split(",")]
        else:
            member, names = "", [label]
        interface |= {(name, member): detail for name in names}
    return interface
