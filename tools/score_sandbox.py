"""Scan each SavedModel of a corpus, and replay the calls of its signatures in a sandbox.

python tools/score_sandbox.py SCORERS [CASES]

Answers are held against TensorFlow's recorded ones. Once a call has been left out, since no
signature makes it, the state may differ, and they are held against the same model unconfined.
"""

import json
import sys
from pathlib import Path

import numpy as np

import tailrace as tf
from tailrace_formats import read_saved_model, select_meta_graph
from tailrace_sandbox import Sandbox, scan

sys.path.insert(0, sys.argv[1])
from score_models import difference, read_tensor, to_array


def as_signature_call(call, signatures):
    """The signature's name, the call's names for its inputs, and its for the call's outputs."""
    if "signature" in call:
        return call["signature"], *({n: n for n in call[side]} for side in ("inputs", "outputs"))
    for key, signature in signatures.items():
        takes = {name: info.name for name, info in signature.inputs.items()}
        gives = {info.name: name for name, info in signature.outputs.items()}
        if set(takes.values()) >= set(call["inputs"]) and gives.keys() & call.get("fetches", ()):
            return None if call.get("targets") else (key, takes, gives)


def faults(folder, case, signatures):
    path, data = folder / "model" / case["path"], np.load(folder / "data.npz")
    yield from map(str, scan(path).findings)
    plain, is_whole, case["replayed"] = tf.saved_model.load(path, case.get("tags")), True, 0
    with Sandbox(path, tags=case.get("tags")) as sandbox:
        for call in case["calls"]:
            if not (found := as_signature_call(call, signatures)):
                is_whole &= "variables" in call
                continue
            key, takes, gives = found
            given = {n: read_tensor(data, spec) for n, spec in call["inputs"].items()}
            inputs = {name: given.get(tensor, np.float32(0)) for name, tensor in takes.items()}
            got = sandbox.run(inputs, key)
            same = plain.signatures[key](**{n: tf.constant(x) for n, x in inputs.items()})
            case["replayed"] += 1
            for name in gives.keys() & call["outputs"]:
                spec = call["outputs"][name]
                want = read_tensor(data, spec) if is_whole else to_array(same[gives[name]])
                yield from filter(None, [difference(got[gives[name]], want, spec)])


def main():
    right = total = 0
    cases = Path(sys.argv[2]) if sys.argv[2:] else Path(sys.argv[1], "models")
    for file in sorted(cases.glob("*/case.json")):
        if "saved_model" not in (case := json.loads(file.read_text()))["kind"]:
            continue
        stored = read_saved_model(file.parent / "model" / case["path"])
        signatures = select_meta_graph(stored, case.get("tags")).signature_def
        if all(name.startswith("__saved_model_") for name in signatures):
            continue
        try:
            fault = next(faults(file.parent, case, signatures), None)
        except tf.errors.OpError as error:
            fault = repr(error)
        print(
            f"{file.parent.name:32} {fault or 'right'} ({case.get('replayed')} calls)", flush=True
        )
        right, total = right + (not fault), total + 1
    print(f"sandbox: {right}/{total} right")
    sys.exit(right < total)


if __name__ == "__main__":
    main()
