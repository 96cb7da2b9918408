"""Tensor lists, and the older tensor arrays and stacks. A handle holds the shape of one element."""

from __future__ import annotations

from typing import Any

from tailrace_formats import DType, Shape
from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import ANY, UNKNOWN, Dims, Partial, Size, blank, handle, rank
from tailrace_tensors._shapes.rules.state import contents

rules({
    "StackV2": "-> [2]",
    "StackPopV2": "-> ANY",
    "StackPushV2": "_, x -> x",
    "StackCloseV2": "->",
    "TensorArrayCloseV3": "[2] ->",
    "TensorArraySizeV3": "[2] -> []",
    "TensorArrayReadV3": "[2] & held(x), [], [] -> x",
    "TensorArrayWriteV3": "[2] & held(x), [], x, [] -> []",
    "TensorArrayGatherV3": (
        "[2] & held(x), [n], [] -> [n, *(x if x.ranked else Dims(element_shape))]"
    ),
    "TensorArrayScatterV3": "[2] & held(x), [n], [n, *x], [] -> []",
    "TensorArrayConcatV3": "[2], [] -> ANY, [_]",
    "TensorArraySplitV3": "[2], _, [_], [] -> []",
    "TensorListLength": "-> []",
    "TensorListElementShape": "held(x) -> [x.rank]",
})  # fmt: skip


@rule("TensorArrayV3", "[]")
def tensor_array(*, dtype: DType, element_shape: Shape, identical_element_shapes: bool) -> Any:
    is_fixed = identical_element_shapes or Dims(element_shape).complete
    return Partial((2,), None, ((element_shape, dtype),) if is_fixed else ()), []


@rule("TensorArrayGradWithShape", "[2] & held(x), _, {*s}")
def tensor_array_grad_with_shape(array: Partial, *, x: Dims, s: Dims) -> Any:
    return Partial(
        (2,), None, tuple((Dims([*blank(rank(s)), *x]).shape, kind) for _, kind in array.held)
    ), []


@rule("TensorArrayGradV3", "[2]")
def tensor_array_grad(array: Partial) -> Any:
    return Partial((2,), None, array.held), []


def _element(shape: Partial) -> Dims:
    """The shape in an `element_shape` input, where a scalar stands for an unknown rank."""
    return shape.as_dims if shape.shape else ANY


@rule("EmptyTensorList TensorListReserve TensorListScatter TensorListScatterV2")
def new_list(*, element_shape: Partial, element_dtype: DType) -> Any:
    return handle(_element(element_shape), element_dtype)


@rule("TensorListFromTensor", "x")
def from_tensor(_: Partial, shape: Partial, *, x: Dims, element_dtype: DType) -> Any:
    x[1:].check(_element(shape))
    return handle(_element(shape), element_dtype)


@rule("TensorListSplit", "[_, *x], _, [_]")
def split(_: Partial, shape: Partial, *, x: Dims, element_dtype: DType) -> Any:
    _element(shape).check([UNKNOWN, *x])
    return handle(_element(shape), element_dtype)


@rule("TensorListPushBack")
@rule("TensorListSetItem", "_, _, x")
@rule("TensorListScatterIntoExistingList", "_, [_, *x], [_]")
def put(items: Partial, *, element_dtype: DType, x: Dims = ANY) -> Any:
    x.check(contents(items, element_dtype))
    return handle(items.inner, element_dtype)


@rule("TensorListResize", "_, []")
def resize(items: Partial) -> Any:
    return Partial((), None, items.held)


@rule("TensorListConcatLists", "s, s")
def concat_lists(a: Partial, b: Partial, *, s: Dims, element_dtype: DType) -> Any:
    element = contents(a, element_dtype) & contents(b, element_dtype)
    return handle(element, element_dtype)._replace(shape=s.shape)


@rule("TensorListGetItem")
def get_item(items: Partial, _: Any, shape: Partial, *, element_dtype: DType) -> Any:
    return contents(items, element_dtype) & _element(shape)


@rule("TensorListGather", "_, [n]")
def gather(items: Partial, _: Any, shape: Partial, *, n: Size, element_dtype: DType) -> Any:
    return [n, *contents(items, element_dtype) & _element(shape)]


@rule("TensorListStack", "[]")
def stack(items: Partial, shape: Partial, *, num_elements: int, element_dtype: DType) -> Any:
    length = UNKNOWN if num_elements == -1 else num_elements
    return [length, *contents(items, element_dtype) & _element(shape)]


@rule("TensorListPopBack")
def pop_back(items: Partial, *, element_dtype: DType) -> Any:
    return Partial((), None, items.held), contents(items, element_dtype)


@rule("TensorListConcat")
def concat(items: Partial, *, element_shape: Shape, element_dtype: DType) -> Any:
    return (contents(items, element_dtype) & Dims(element_shape)).splice(0, UNKNOWN), [UNKNOWN]


@rule("TensorListConcatV2")
def concat_by_input(items: Partial, shape: Partial, *, element_dtype: DType) -> Any:
    return concat(items, element_shape=_element(shape).shape, element_dtype=element_dtype)
