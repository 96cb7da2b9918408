"""What a scan finds. Names in it come from the model, so print them with care."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from tailrace_base.errors import PermissionDeniedError


@dataclasses.dataclass(frozen=True)
class Finding:
    """Something in a model that reaches outside it, or that is not known not to.

    `call_path` leads from "loading" or a signature, through functions, to the one that has `node`.
    """

    op: str
    node: str
    call_path: tuple[str, ...]
    risk: str

    def __str__(self) -> str:
        return f"{self.op} at {' > '.join([*self.call_path, self.node])}: {self.risk}"


@dataclasses.dataclass(frozen=True)
class Report:
    """`findings` refuse a model. `warnings` are about what neither loading nor a signature runs."""

    findings: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether the model passes."""
        return not self.findings

    def to_json(self) -> dict[str, Any]:
        """The report as dicts, lists and text."""
        return {"ok": self.ok} | {
            kind: [vars(item) | {"call_path": list(item.call_path)} for item in items]
            for kind, items in vars(self).items()
        }


class RefusedError(PermissionDeniedError):
    """The scanner has refused a model, for the reasons in `report`."""

    report = Report()


def refusal(model: str, findings: list[Mapping[str, Any]]) -> RefusedError:
    """The error for some findings in their JSON form."""
    found = tuple(
        Finding(str(f["op"]), str(f["node"]), tuple(map(str, f["call_path"])), str(f["risk"]))
        for f in findings
    )
    error = RefusedError("\n  ".join([f"The scanner refuses {model}:", *map(str, found)]))
    error.report = Report(found)
    return error
