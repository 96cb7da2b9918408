"""A row of JAX devices, one for each replica, and the arrays and programs that span it.

An array of the mesh has a first axis for the replicas, even where they hold equal values: XLA would
take the sum of a replicated array for a product, and the copies of a variable may differ.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_tensors._runtime.backend import Array, accelerated, jax, jnp, lax
from tailrace_tensors._runtime.checks import check

REPLICAS = "replicas"  # The name of the axis, for JAX's collectives.
_LEAST_ALONE = 2**16  # Numbers in an array, from which copying it takes longer than a meeting.


def sum_of_replicas(arrays: Sequence[Array]) -> list[Array]:
    """In a mesh's program, the sum of each array. XLA makes CPUs meet once for each that it is
    given, so there the small ones of a dtype go as one.
    """
    packs: dict[Any, list[int]] = {}
    for index, x in enumerate(arrays):
        is_small = x.size < _LEAST_ALONE and not accelerated()
        packs.setdefault(x.dtype.name if is_small else index, []).append(index)
    packed = [jnp.concatenate([arrays[i].ravel() for i in pack]) for pack in packs.values()]
    sums: dict[int, Array] = {}
    for pack, total in zip(packs.values(), lax.psum(packed, REPLICAS)):
        sums |= zip(pack, jnp.split(total, np.cumsum([arrays[i].size for i in pack[:-1]], 0, int)))
    return [sums[index].reshape(x.shape) for index, x in enumerate(arrays)]


def lowest(x: Array) -> Array:
    """In a mesh's program, the least that any replica has for an integer or a boolean."""
    return lax.pmin(x.astype(np.int32), REPLICAS).astype(x.dtype)


def agreed(x: Array) -> Array:
    """The same, with a check that all have it. So they take one way, and none waits for ever."""
    check((least := lowest(x)) == x, "")
    return least


class Mesh:
    """`devices` are those of all processes, and `local` those of this one, in the same order."""

    def __init__(self, devices: Sequence[Any]) -> None:
        self._mesh, self._spec = jax.sharding.Mesh(np.array(devices), [REPLICAS]), jax.P(REPLICAS)
        self.sharding = jax.NamedSharding(self._mesh, self._spec)
        self.size, self.local = len(devices), self._mesh.local_devices
        self._rows = list(map(list(devices).index, self.local))

    def like(self, shape: Sequence[Any], dtype: Any) -> Any:
        """The type of the array in which each replica has this shape."""
        return jax.ShapeDtypeStruct((self.size, *shape), dtype, sharding=self.sharding)

    def spread(self, arrays: Sequence[Array]) -> Array:
        """The mesh's array in which each local replica has one of these, perhaps not copied."""
        rows = dict(zip(self._rows, arrays))

        def shard(index: tuple[slice, ...]) -> np.ndarray:
            return np.asarray(rows[index[0].start or 0])[None]

        return jax.make_array_from_callback((self.size, *arrays[0].shape), self.sharding, shard)

    def parts(self, array: Array) -> list[np.ndarray]:
        """What each local replica has of an array, on the host."""
        return [np.asarray(array.addressable_data(i))[0, ...] for i in range(len(self.local))]

    def jit(self, function: Callable[..., Any], **options: Any) -> Any:
        """One program in which every replica runs `function` on its own parts of the arguments."""

        def on_replica(*arguments: Any) -> Any:
            results = function(*jax.tree.map(lambda x: x[0], arguments))
            return jax.tree.map(lambda y: y[None], results)

        on_replica.__name__, spec = function.__name__, self._spec
        mapped = jax.shard_map(
            on_replica, mesh=self._mesh, in_specs=spec, out_specs=spec, check_vma=False
        )
        return jax.jit(mapped, in_shardings=self.sharding, out_shardings=self.sharding, **options)
