"""Signatures: traces that take flat tensors by name, and give a dict."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_graphs._tracing.arguments import specs_in
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.function import Function
from tailrace_graphs._tracing.kinds import VariableSpec
from tailrace_tensors import Tensor, TensorSpec, TypeSpec


def keywords_of(trace: ConcreteFunction) -> list[str]:
    """A name for each flat input. The trace of a loaded function comes without any."""
    if trace._keywords or not trace._signature:
        return trace._keywords
    keywords: list[str] = []
    for parameter, value in trace._traced_with.items():
        for part in (part for spec in specs_in(value) for part in spec._component_specs):
            name = part.name or parameter
            options = (f"{name}_{n}" if n else name for n in range(len(keywords) + 1))
            keywords.append(next(option for option in options if option not in keywords))
    return keywords


def _trace_of(function: Any) -> ConcreteFunction:
    if getattr(function, "input_signature", None) is not None:
        function = function.get_concrete_function()
    if not isinstance(function, ConcreteFunction):
        raise ValueError(
            "A signature must be a concrete function, or a tf.function with an input_signature, "
            f"but is {function!r:.80}."
        )
    if any(isinstance(spec, VariableSpec) for spec in function._specs):
        raise ValueError(f"{function.name} takes a tf.Variable, so it cannot be a signature.")
    for key, value in _named(function._gives).items():
        if not isinstance(key, str) or not isinstance(value, TypeSpec):
            raise ValueError(
                "A signature gives a tensor, a sequence of tensors or a dict from strings to "
                f"tensors, but {function.name} gives {value!r:.80} for {key!r}."
            )
    return function


def _named(outputs: Any) -> Mapping[Any, Any]:
    if isinstance(outputs, Mapping):
        return outputs
    if hasattr(outputs, "_asdict"):
        return dict(outputs._asdict())
    items = outputs if isinstance(outputs, Sequence) else [outputs]
    return {f"output_{index}": item for index, item in enumerate(items)}


def default_signature(children: Mapping[str, Any]) -> Any:
    """What serves if the caller names nothing: the root's own choice, or its one fit function."""
    if "_default_save_signature" in children:
        return children["_default_save_signature"]
    fit = []
    for child in children.values():
        try:
            trace = _trace_of(child)
        except ValueError:
            continue
        fit += [trace] if trace._output_specs else []
    return fit[0] if len(fit) == 1 else {}


def _identifier(keyword: str) -> str:
    """The name of the parameter that TensorFlow makes for an input, and sorts the inputs by."""
    name = re.sub(r"\W", "_", keyword)
    return name if name[:1].isalpha() else f"arg_{name}"


def as_signature(key: str, function: Any) -> ConcreteFunction:
    """The signature for a function. One that was loaded as such is not wrapped once more."""
    trace = _trace_of(function)
    keywords, (args, kwargs) = keywords_of(trace), trace.structured_input_signature
    names, positional = list(map(_identifier, keywords)), int(len(keywords) == 1)
    if len(set(names)) < len(names):
        raise ValueError(
            f"The inputs {keywords} of the signature {key!r} must differ in their letters or "
            "digits. Name them with tf.TensorSpec(name=...)."
        )
    is_flat = not args and names == sorted(kwargs) and trace._positional == positional
    if is_flat and isinstance(trace._gives, Mapping):
        return trace

    def signature_wrapper(**kwargs: Tensor) -> Mapping[str, Any]:
        return dict(_named(trace._call([kwargs[name] for name in names])))

    specs = map(TensorSpec.from_spec, trace._input_specs, keywords)
    wrapper = Function(signature_wrapper, autograph=False).get_concrete_function(
        **dict(zip(names, specs))
    )
    wrapper._positional = positional
    wrapper._gives = {
        name: TensorSpec.from_spec(spec, name) if isinstance(spec, TensorSpec) else spec
        for name, spec in wrapper._gives.items()
    }
    parameters = function.__signature__.parameters if function is not trace else {}
    wrapper._defaults = trace._defaults | {
        keyword: parameters[name].default.numpy()
        for name, spec in (trace._traced_with if parameters else {}).items()
        if isinstance(parameters[name].default, Tensor)
        for keyword, own in zip(keywords, trace._input_specs)
        if own is spec
    }
    return wrapper
