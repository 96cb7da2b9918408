"""TF1's functions that do what one in `tf` does, but name or order their parameters otherwise.

A row has paths, each the same in `tf` unless it is `old>new`, and then TF1's parameters.
`old>new` renames one, and `-old` drops one that only tunes speed or an error's text. An argument
that is None counts as not given.
"""

from __future__ import annotations

import functools
import inspect
import operator
from typing import Any

import tailrace as tf
from tailrace._names import aliases
from tailrace.compat.v1._lookup import on_demand

_CHECK = "-data summarize message name"
_KEEP = "keep_dims>keepdims"
_CONV = "filter>filters"
_TRANSPOSED = f"value>input {_CONV} output_shape strides padding data_format name input filters"
_TABLE = {
    "argmax argmin": "input axis name dimension>axis output_type",
    "arg_max>argmax arg_min>argmin": "input dimension>axis output_type name",
    """debugging.assert_equal debugging.assert_greater debugging.assert_greater_equal
    debugging.assert_less debugging.assert_less_equal
    debugging.assert_none_equal""": f"x y {_CHECK}",
    """debugging.assert_negative debugging.assert_non_negative debugging.assert_non_positive
    debugging.assert_positive""": f"x {_CHECK}",
    "debugging.assert_near": f"x y rtol atol {_CHECK}",
    "debugging.assert_rank debugging.assert_rank_at_least": "x rank -data -summarize message name",
    "debugging.assert_rank_in": "x ranks -data -summarize message name",
    "debugging.assert_all_finite": "t>x msg>message name x message",
    "batch_to_space_nd>batch_to_space": "input block_shape crops name",
    "boolean_mask": "tensor mask name axis",
    "depth_to_space>nn.depth_to_space nn.depth_to_space": "input block_size name data_format",
    "space_to_depth>nn.space_to_depth nn.space_to_depth": "input block_size name data_format",
    "device": "device_name_or_function>device_name",
    "expand_dims": "input axis name dim>axis",
    "floor_div>math.floordiv": "x y name",
    "gather": "params indices validate_indices name axis batch_dims",
    "gather_nd": "params indices name batch_dims bad_indices_policy",
    "image.crop_and_resize": """image boxes box_ind>box_indices crop_size method
        extrapolation_value name box_indices""",
    "image.draw_bounding_boxes": "images boxes name colors",
    "io.decode_csv": """records record_defaults field_delim use_quote_delim name na_value
        select_cols""",
    "io.decode_raw": "input_bytes out_type little_endian name bytes>input_bytes",
    "io.parse_example io.parse_single_example": "serialized features name example_names",
    "io.serialize_many_sparse io.serialize_sparse": "sp_input name out_type",
    "linalg.norm": f"tensor ord axis keepdims name {_KEEP}",
    "math.bincount": "arr weights minlength maxlength dtype",
    "math.confusion_matrix": "labels predictions num_classes dtype name weights",
    "math.count_nonzero": f"""input_tensor>input axis keepdims dtype name reduction_indices>axis
        {_KEEP} input""",
    "math.in_top_k": "predictions targets k name",
    "math.log_softmax math.softmax": "logits axis name dim>axis",
    """math.reduce_all math.reduce_any math.reduce_logsumexp math.reduce_max math.reduce_mean
    math.reduce_min math.reduce_prod math.reduce_sum reduce_max reduce_mean reduce_min reduce_prod
    reduce_sum""": f"input_tensor axis keepdims name reduction_indices>axis {_KEEP}",
    "multinomial>random.categorical": "logits num_samples seed name output_dtype>dtype",
    "nn.avg_pool nn.max_pool": "value>input ksize strides padding data_format name input",
    "nn.conv1d": """value>input filters stride padding -use_cudnn_on_gpu data_format name input
        dilations""",
    "nn.conv2d": f"""input {_CONV} strides padding -use_cudnn_on_gpu data_format dilations name
        filters""",
    "nn.conv2d_transpose nn.conv3d_transpose": f"{_TRANSPOSED} dilations",
    "nn.conv3d": f"input {_CONV} strides padding data_format dilations name filters",
    "nn.convolution": f"""input {_CONV} padding strides dilation_rate>dilations name data_format
        filters dilations""",
    "nn.crelu": "features name axis",
    "nn.depthwise_conv2d": "input filter strides padding rate>dilations name data_format dilations",
    "nn.moments": f"x axes shift name {_KEEP} keepdims",
    "nn.pool": """input window_shape pooling_type padding dilation_rate>dilations strides name
        data_format dilations""",
    "nn.separable_conv2d": """input depthwise_filter pointwise_filter strides padding
        rate>dilations name data_format dilations""",
    "nn.softmax_cross_entropy_with_logits_v2>nn.softmax_cross_entropy_with_logits": """labels
        logits axis name dim>axis""",
    "nn.sufficient_statistics": f"x axes shift {_KEEP} name keepdims",
    "nn.weighted_cross_entropy_with_logits": "labels logits pos_weight name targets>labels",
    "nn.weighted_moments": f"x axes frequency_weights name {_KEEP} keepdims",
    "ones_like zeros_like": "tensor>input dtype name -optimize",
    "pad": "tensor paddings mode name constant_values",
    "py_func>numpy_function": "func inp Tout stateful name",
    "random.poisson": "lam shape dtype seed name",
    "reverse_sequence": """input seq_lengths seq_axis batch_axis name seq_dim>seq_axis
        batch_dim>batch_axis""",
    "shape size": "input name out_type",
    "sparse.add": "a b threshold thresh>threshold",
    "sparse.concat": """axis sp_inputs name expand_nonconcat_dim>expand_nonconcat_dims
        concat_dim>axis expand_nonconcat_dims""",
    "sparse.reduce_max sparse.reduce_sum": f"sp_input axis keepdims reduction_axes>axis {_KEEP}",
    "squeeze": "input axis name squeeze_dims>axis",
    "strings.length": "input name unit",
    "strings.reduce_join": f"inputs axis {_KEEP} separator name reduction_indices>axis keepdims",
    "strings.substr substr>strings.substr": "input pos len name unit",
    "strings.to_hash_bucket": "string_tensor>input num_buckets name input",
    "strings.to_number": "string_tensor>input out_type name input",
    "transpose": "a perm name conjugate",
    "tuple": "tensors name control_inputs",
}
# These, and whatever else `math` and `linalg` have, differ from TF2's only in being other objects.
_ALIKE = """DeviceSpec VariableAggregation case debugging.assert_integer debugging.assert_shapes
    debugging.assert_type debugging.check_numerics executing_eagerly foldl foldr
    image.extract_patches lookup.StaticHashTable lookup.StaticVocabularyTable manip.reshape>reshape
    map_fn nn.leaky_relu nn.relu6 nn.sigmoid_cross_entropy_with_logits nn.silu
    nn.sparse_softmax_cross_entropy_with_logits random.set_random_seed>random.set_seed scalar_mul
    scan train.Checkpoint VERSION>version.VERSION"""


def _renamed(text: str) -> tuple[str, str]:
    old, _, new = text.partition(">")
    return old, new or old


def _of_tf(path: str) -> Any:
    return operator.attrgetter(path)(tf)


def _adapted(name: str, path: str, row: str) -> Any:
    target, parameters = _of_tf(path), [_renamed(word) for word in row.split()]
    kept = {old: new for old, new in parameters if old[0] != "-"}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature(
        [inspect.Parameter(old.lstrip("-"), kind, default=None) for old, _ in parameters]
    )
    # What the new function needs, it gets even if it is None.
    own = inspect.signature(target).parameters.values()
    needed = dict.fromkeys(p.name for p in own if p.default is p.empty and p.kind is kind)

    def function(*args: Any, **kwargs: Any) -> Any:
        given: dict[str, Any] = {}
        for old, value in signature.bind(*args, **kwargs).arguments.items():
            if old in kept and value is not None:
                if kept[old] in given:
                    raise ValueError(f"{name} got {kept[old]!r} twice, once by its older name.")
                given[kept[old]] = value
        return target(**needed | given)

    function.__name__ = function.__qualname__ = name.rpartition(".")[2]
    function.__doc__ = f"`tf.{path}`, with TF1's parameters."
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _register() -> None:
    twins = [
        path.removeprefix("compat.v1.")
        for path, paths in aliases().items()
        if path.startswith(("compat.v1.math.", "compat.v1.linalg."))
        and paths[0].startswith("compat.")
    ]
    for old, new in map(_renamed, [*filter(aliases().get, twins), *_ALIKE.split()]):
        if not old.endswith("."):
            on_demand(old, functools.partial(_of_tf, new))
    for paths, row in _TABLE.items():
        for old, new in map(_renamed, paths.split()):
            on_demand(old, functools.partial(_adapted, old, new, row))


_register()
