"""Scenarios that need no model. `tools/record_programs.py` records TensorFlow's answers."""

import inspect

import autograph_cases
import function_cases
from graph_cases import DATA

ANSWERS = DATA / "programs.json"
SCENARIOS = {
    name: scenario
    for module in (function_cases, autograph_cases)
    for name, scenario in inspect.getmembers(module, inspect.isgeneratorfunction)
    if not name.startswith("_")
}
