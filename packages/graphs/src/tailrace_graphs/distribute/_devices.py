"""A strategy's replicas: their devices, their numbers among all workers', and their mesh."""

from __future__ import annotations

import collections
import functools
import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tailrace_base import get_logger
from tailrace_graphs.distribute._replicas import in_turns
from tailrace_tensors import DeviceSpec, config, extend
from tailrace_tensors.extend import Callback, Mesh, jax

if TYPE_CHECKING:
    from tailrace_graphs.distribute._strategy import Strategy

_TURNS_BEFORE_WARNING = 16
_log = get_logger(__name__)


def device_spec(device: Any, job: str = "localhost", task: int = 0) -> DeviceSpec:
    """A device's full name, from a part of it or a `LogicalDevice`."""
    if not isinstance(device, DeviceSpec):
        name = getattr(device, "name", device)
        device = DeviceSpec.from_string(name.replace("physical_device:", "device:"))
    return DeviceSpec(job, 0, task, "CPU", 0).make_merged_spec(device)


def local_devices(*kinds: str) -> list[Any]:
    """The logical devices of the first kind that has any."""
    return next(filter(None, map(config.list_logical_devices, kinds)), [])


class Replicas:
    """One for each of this process's `devices`, and as many on each of the other `workers`."""

    def __init__(
        self, strategy: Strategy, devices: Sequence[DeviceSpec], workers: extend.Workers | None
    ) -> None:
        self.names = tuple(device.to_string() for device in devices)
        if len(set(self.names)) < len(self.names):
            raise ValueError(
                f"A device can have only one replica, but some repeat in {self.names}."
            )
        self._strategy, self._devices, self.workers = strategy, devices, workers
        first = len(devices) * workers.index if workers else 0
        self.ids = range(first, first + len(devices))
        self.count = len(devices) * (workers.count if workers else 1)
        self.token = Callback(lambda call: call[0].plan_on(self)(call[1]))
        self._segments = collections.Counter[bool]()
        if workers:
            workers.leave_coordinator(list(filter(None, [self.mesh, self.local_mesh])))

    @functools.cached_property
    def mesh(self) -> Mesh | None:
        """JAX's devices, if there is a different one for each replica, all of one kind."""
        own = [extend.jax_device(x.device_type or "", x.device_index or 0) for x in self._devices]
        places = [device and (device.platform, device.id) for device in own]
        if self.workers:
            given = self.workers.exchange("the making of a strategy", json.dumps(places).encode())
            lists = list(map(json.loads, given))
            if len(set(counts := [len(places) for places in lists])) > 1:
                raise ValueError(f"All workers need as many devices, but they have {counts}.")
            places = [place and tuple(place) for places in lists for place in places]
        if all(places) and len(set(places)) == len(places) and len({x[0] for x in places}) == 1:
            by_id = {device.id: device for device in jax.devices(places[0][0])}
            return Mesh([by_id[number] for _, number in places])
        _log.warning(
            "JAX has no separate device for each of %s, so their replicas take turns on one. To "
            "divide the CPU, call tf.config.set_logical_device_configuration before anything else.",
            ", ".join(name.partition("device:")[2] for name in self.names),
        )
        return None

    @functools.cached_property
    def local_mesh(self) -> Mesh | None:
        """Those of this worker, if it has several."""
        return Mesh(self.mesh.local) if self.mesh and len(self.ids) > 1 else None

    def note(self, took_turns: bool) -> None:
        """Hear whether what could have been one program was, and warn once if it seldom is."""
        self._segments[took_turns] += 1
        if took_turns:
            _log.vlog(2, "The replicas take turns.")
        if took_turns and self._segments[True] == _TURNS_BEFORE_WARNING > self._segments[False]:
            _log.warning(
                "The replicas mostly take turns, which is slow. To run as one program, they need "
                "inputs of equal shapes, and every worker the same step."
            )

    def in_turns(self, job: Callable[[int], Any]) -> list[Any]:
        """`job(index)` within each local replica."""
        return in_turns(self._strategy, job)
