"""The methods of `Dataset` that draw from several datasets, or change the mix of classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import tailrace_tensors as tf
from tailrace_data._api import elements, sources
from tailrace_data._api.making import make, require_datasets
from tailrace_data._api.tracing import with_autograph
from tailrace_formats import dtypes
from tailrace_tensors import TensorSpec, math, random
from tailrace_tensors.extend import ops

if TYPE_CHECKING:
    from tailrace_data._api.dataset import Dataset

_PRIOR_COUNT, _ESTIMATE_EVERY = 10, 32  # For the estimate of how often each class occurs.


def choose_from_datasets(
    datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
) -> Dataset:
    """For each int64 of `choice_dataset`, the next element of the dataset with that number."""
    require_datasets(datasets := list(datasets), "datasets")
    require_datasets([choice_dataset], "choice_dataset")
    choices = choice_dataset.element_spec
    if not (
        type(choices) is TensorSpec and choices.is_compatible_with(TensorSpec([], dtypes.int64))
    ):
        raise TypeError(f"choice_dataset must give scalars of int64, but gives {choices}.")
    spec = elements.covering([dataset.element_spec for dataset in datasets], "The datasets")
    stops: Any = {"stop_on_empty_dataset": bool(stop_on_empty_dataset)}
    return make("DirectedInterleaveDataset", spec, choice_dataset, datasets, **stops)


def sample_from_datasets(
    datasets: Sequence[Dataset],
    weights: Any = None,
    seed: Any = None,
    stop_on_empty_dataset: bool = False,
    rerandomize_each_iteration: bool | None = None,
) -> Dataset:
    """Elements from datasets that are drawn at random, by `weights` or by a dataset of weights."""
    require_datasets(datasets := list(datasets), "datasets")

    def draw(logits: Any, seeds: Any) -> Any:
        return ops.Squeeze(random.stateless_categorical(logits[None], 1, seeds))

    if hasattr(weights, "element_spec"):
        pairs = sources.zip_(weights, sources.random(seed, rerandomize_each_iteration).batch(2))
        choices = pairs.map(lambda weights, seeds: draw(math.log(weights), seeds))
        return choose_from_datasets(datasets, choices, stop_on_empty_dataset)
    weights = tf.convert_to_tensor([1.0] * len(datasets) if weights is None else weights)
    if not weights.shape.is_compatible_with([len(datasets)]):
        raise ValueError(f"{len(datasets)} datasets need as many weights, not {weights.shape}.")
    if weights.dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(f"weights must be float32 or float64, but are {weights.dtype.name}.")
    if values := elements.known(weights):  # One that is never drawn would keep it from ending.
        kept = [index for index, value in enumerate(values) if value > 0] or [0]
        datasets, weights = [datasets[index] for index in kept], tf.gather(weights, kept)
    if len(datasets) == 1:
        return datasets[0]
    logits, seeds = math.log(weights), sources.random(seed, rerandomize_each_iteration).batch(2)
    choices = seeds.map(lambda seeds: draw(logits, seeds))
    return choose_from_datasets(datasets, choices, stop_on_empty_dataset)


def _estimates(classes: Dataset, count: Any) -> Dataset:
    """For each element, how often each class has occurred so far."""

    def update(seen: Any, batch: Any) -> Any:
        seen += math.reduce_sum(tf.one_hot(batch, count, dtype=dtypes.int64), 0)
        shares = ops.Cast(seen / math.reduce_sum(seen), DstT=dtypes.float32)
        return seen, tf.tile(shares[None], [_ESTIMATE_EVERY, 1])

    prior = tf.fill([count], np.int64(_PRIOR_COUNT))
    return classes.batch(_ESTIMATE_EVERY).scan(prior, update).unbatch()


def rejection_resample(
    self: Dataset,
    class_func: Callable[..., Any],
    target_dist: Any,
    initial_dist: Any = None,
    seed: Any = None,
    name: str | None = None,
) -> Dataset:
    """Pairs of a class and an element, in which the classes have the shares `target_dist`.

    The share that every class has at least is drawn from the source as it is, and the rest from a
    second pass that drops elements at random.
    """
    target = ops.Cast(target_dist, DstT=dtypes.float32)

    def ratios(shares: Any) -> tuple[Any, Any]:
        ratio = target / (shares + np.finfo(np.float32).tiny)
        least = math.reduce_min(ratio)
        return (ratio - least) / (math.reduce_max(ratio) - least), least

    def classed(*element: Any) -> tuple[Any, Any]:
        return with_autograph(class_func)(*element), element if element[1:] else element[0]

    if initial_dist is None:
        mixes, least = _estimates(self.map(class_func), tf.size(target)).map(ratios), None
    else:
        mix = ratios(ops.Cast(initial_dist, DstT=dtypes.float32))
        mixes, least = sources.from_tensors(mix).repeat(), elements.known(mix[1])
    whole = self.map(classed)
    kept = (
        sources.zip_(mixes, whole)
        .filter(lambda mix, pair: random.uniform([], seed=seed) < tf.gather(mix[0], pair[0]))
        .map(lambda mix, pair: pair)
    )
    if least in (0, 1):
        return whole if least else kept
    weights = mixes.map(lambda _, least: tf.stack([least, 1 - least]))
    return sample_from_datasets([whole, kept], weights, seed, stop_on_empty_dataset=True)
