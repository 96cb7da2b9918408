"""Random nests of branches and loops give on tensors what Python gives on integers."""

import random
import runpy

import pytest

import tailrace as tf

NAMES = "abc"


def block(rng, depth, counters):
    """The lines of a few statements. `counters` are those of the loops around them."""

    def term():
        return rng.choice([*NAMES, *counters])

    def test():
        simple = f"{term()} % {rng.randint(2, 4)} {rng.choice(['==', '<', '>='])} 1"
        joined = f"{simple} {rng.choice(['and', 'or', 'and not'])} {term()} < {term()}"
        return rng.choice([simple, joined])

    def inner(*counter):
        return [f"    {line}" for line in block(rng, depth - 1, [*counters, *counter])]

    lines, counter = [], f"i{depth}"
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["set", "if", "for", "while", "jump"]) if depth else "set"
        if kind == "if":
            lines += [f"if {test()}:", *inner(), *rng.choice([[], ["else:", *inner()]])]
        elif kind == "for":
            lines += [f"for {counter} in range({term()} % 4):", *inner(counter)]
        elif kind == "while":
            lines += [f"{counter} = {term()} % 4", f"while {counter} > 0:", f"    {counter} -= 1"]
            lines += inner(counter)
        elif kind == "jump" and counters:
            lines += [f"if {test()}:", f"    {rng.choice(['break', 'continue'])}"]
        else:
            lines += [f"{rng.choice(NAMES)} = ({term()} * 3 + {term()} + 1) % 101"]
    return lines


def check(seed, folder):
    rng = random.Random(seed)
    body = "\n    ".join([*block(rng, 3, []), "return a, b, c"])
    (path := folder / f"program{seed}.py").write_text(f"def f(a, b, c):\n    {body}\n")
    plain = runpy.run_path(str(path))["f"]
    traced = tf.function(plain)
    for _ in range(5):
        numbers = [rng.randrange(101) for _ in NAMES]
        assert tuple(map(int, traced(*map(tf.constant, numbers)))) == plain(*numbers), body


@pytest.mark.parametrize("seed", range(6))
def test_as_in_python(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never" if seed % 3 else "always")
    check(seed, tmp_path)
