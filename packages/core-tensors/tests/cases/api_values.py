"""Tensors, variables, shapes, specs, nests and modules. What is no tensor is compared as text."""

import collections
import copy
import operator
import pickle

import numpy as np

from op_cases import Script, f32, i32, i64, u8

M = f32([[1, 2, 3], [4, 5, 6]])
CUBE = np.arange(24, dtype="i4").reshape(2, 3, 4)
Point = collections.namedtuple("Point", "x y")
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
INDICES = [
    *(1, -1, (), (0, 2, 1), ..., None, (..., 1), (1, ..., None), (None, slice(None), None, 0)),
    *(slice(1, 5), slice(None, None, -1), (slice(None), slice(-2, None), slice(3, 0, -2))),
    *(np.int64(1), slice(2**40), [1, 2], np.array([False, True]), CUBE > 20),
]


def both_ways(names, x, y):
    return [getattr(operator, name)(*pair) for name in names for pair in ((x, y), (y, x))]


def updates(tf):
    v = tf.Variable(M)
    before = v.read_value()
    steps = [
        lambda: v.assign(M * 2),
        lambda: v.assign_add(M),
        lambda: v.assign_sub([[1] * 3] * 2),
        lambda: v[0, 1:].assign([7, 8]),
        lambda: v[..., ::-2].assign(tf.zeros([2, 2])),
        lambda: tf.strided_slice(v, [1], [2], var=v, name="s").assign([[1, 2, 3]]),
    ]
    return [tf.identity(step()) for step in steps], before, v.assign(M, read_value=False) is None


def scatters(tf):
    v, rows = tf.Variable(M), tf.IndexedSlices([[2, 3, 9]], [1])
    words = ["add", "mul", "sub", "div", "max", "min", "update"]
    return (
        [getattr(v, f"scatter_{word}")(rows).value() for word in words],
        [
            getattr(v, f"scatter_nd_{word}")([[0, 1]], [7]).value()
            for word in ("add", "sub", "update")
        ],
        v.sparse_read([1]),
        v.gather_nd([[1, 2]]),
    )


def copies(tf):
    v = tf.Variable([1, 2], name="v", trainable=False)
    twins = copy.deepcopy(v), pickle.loads(pickle.dumps(v))
    v.assign([3, 4])
    return twins, [twin.trainable for twin in twins], pickle.loads(pickle.dumps(v[0] + 1))


def references(tf):
    x, v = tf.constant(1), tf.Variable(1)
    return len({x.ref(), x.ref(), v.ref(), tf.constant(1).ref()}), v.ref().deref() is v


def scoped_names(tf):
    with tf.name_scope("a") as outer, tf.name_scope("b") as inner:
        within = tf.Variable(1, name="v").name, tf.get_current_name_scope()
        with tf.name_scope(outer):
            again = tf.Variable(1).name
    return outer, inner, within, again, tf.get_current_name_scope()


def modules(tf):
    class MyMLPBlock(tf.Module):
        @tf.Module.with_name_scope
        def build(self):
            self.z = tf.Variable(1, name="z")
            self.inner = [tf.Module("first"), {"k": tf.Module()}]
            self.inner[0].frozen = tf.Variable(2, trainable=False)
            self.inner[0].deep = tf.Module("deep")
            self.also = (self.z, tf.Variable(3))

    block = MyMLPBlock()
    block.build()
    return (
        [v.name for v in block.variables],
        [block.variables, block.trainable_variables, block.non_trainable_variables],
        [(module.name, module.name_scope.name) for module in (block, *block.submodules)],
    )


def shapes(tf):
    some, unknown = tf.TensorShape([2, None]), tf.TensorShape(None)
    other = tf.TensorShape([2, 3])
    return [
        *(some.with_rank(2), unknown.with_rank(1), some.with_rank_at_least(1), some + other),
        *(unknown.with_rank_at_most(1), some.most_specific_compatible_shape([3, 4]), some[::-1]),
        *(other.most_specific_common_supertype([some]), other.is_subtype_of(some)),
        *(some.is_subtype_of(other), some.merge_with(other), [d.value for d in some.dims]),
        *(some == [2, None], unknown == some, other.num_elements(), tf.TensorShape(some.dims)),
    ]


def specs(tf):
    named, wide = tf.TensorSpec([2], name="x"), tf.TensorSpec([None])
    return [
        *(tf.TensorSpec.from_spec(named), tf.TensorSpec.from_tensor(tf.constant(M), "m")),
        *(named.is_subtype_of(wide), wide.is_subtype_of(named), named.is_compatible_with(wide)),
        *(named.most_specific_common_supertype([other]) for other in (wide, named, None)),
        wide.most_specific_compatible_type(tf.TensorSpec([3])),
        *(tf.type_spec_from_value(x) for x in ([1], None, tf.TensorArray(tf.int32, 1))),
        tf.type_spec_from_value(tf.IndexedSlices(tf.constant(M), tf.constant([0, 1]))),
    ]


class Masked:
    def __init__(self, mask, value):
        self.mask, self.value = mask, value

    def __tf_flatten__(self):
        return (self.mask,), (self.value,)

    @classmethod
    def __tf_unflatten__(cls, metadata, components):
        return cls(*metadata, *components)

    def __repr__(self):
        return f"Masked({self.mask}, {self.value})"


NESTS = [
    *(1, "ab", None, [], {1, 2}, {"b": 1, "a": (2, [3])}, Point(1, [2]), range(2), Masked(0, 1)),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, a=1),
    {"a": 1}.values(),
]


def nests(tf):
    def mapped(x):  # An OrderedDict's repr depends on the version of Python.
        y = tf.nest.map_structure(repr, x)
        return (type(y).__name__, list(y.items())) if isinstance(y, dict) else y

    return [(tf.nest.is_nested(x), tf.nest.flatten(x), mapped(x)) for x in NESTS]


def composites(tf):
    sparse = tf.SparseTensor([[1]], [2], [3])
    parts = tf.nest.flatten({"a": sparse}, expand_composites=True)
    rebuilt = tf.nest.pack_sequence_as([tf.type_spec_from_value(sparse)], parts, True)[0]
    return parts, rebuilt.values, tf.identity(sparse).indices, len(tf.nest.flatten(sparse))


def initializers(tf):
    made = [tf.zeros_initializer(), tf.ones_initializer(), tf.constant_initializer([1, 2])]
    made += [tf.random_normal_initializer(1, 2, 3), tf.random_uniform_initializer(seed=3)]
    return (
        [type(i).from_config(i.get_config())([2], tf.float64) for i in made],
        [repr(sorted(i.get_config().items())) for i in made],
        tf.shape(tf.random_normal_initializer()([2, 3])),
    )


def device_specs(tf):
    spec = tf.DeviceSpec.from_string("/job:a/task:1/gpu:2")
    merged = spec.make_merged_spec(tf.DeviceSpec(replica=0, device_type="cpu"))
    with tf.device("/CPU:0"):
        where = tf.constant(1).device
    return spec.to_string(), merged.to_string(), spec.replace(device_index=None).to_string(), where


def registered(tf):
    class Celsius:
        degrees = 1.0

    tf.register_tensor_conversion_function(
        Celsius, lambda value, dtype=None, name=None, as_ref=False: tf.constant(value.degrees + 273)
    )
    return tf.convert_to_tensor(Celsius()), tf.convert_to_tensor(1.0), tf.get_logger().name


def as_text(function):
    return lambda tf: [repr(item) for item in function(tf)]


# fmt: off
CALLS = {
    "floats": lambda tf: both_ways(ARITHMETIC + COMPARISONS, tf.constant(M), 2),
    "integers": lambda tf: both_ways(ARITHMETIC[:-1] + COMPARISONS, tf.constant([-7, 2]), 2),
    "arrays": lambda tf: both_ways(ARITHMETIC + COMPARISONS, tf.Variable(M), np.float64([1, 2, 3])),
    "lists": lambda tf: both_ways(ARITHMETIC, tf.constant(i64([3, 2])), [1, 2]),
    "small-integers": lambda tf: tf.constant(u8([1])) / 2,
    "bits": lambda tf: both_ways(["and_", "or_", "xor"], tf.constant([12, -1]), 10),
    "logic": lambda tf: both_ways(["and_", "or_", "xor"], tf.constant([True, False]), True),
    "strings": lambda tf: both_ways(["add", "eq", "ne"], tf.constant(["a", "b"]), "b"),
    "matmul": lambda tf: [both_ways(["matmul"], tf.constant(M), M.T),
                          tf.constant(CUBE) @ CUBE[0].T],
    "unary": lambda tf: [-tf.Variable(M), abs(tf.constant([3 + 4j])), abs(tf.constant(-1)),
                         ~tf.constant(5), ~tf.constant(True)],
    "unlike": lambda tf: [tf.constant(M) == [1, 2], tf.constant(M) != [1, 2],
                          operator.eq(tf.constant(1), None), operator.ne(tf.constant(1), None)],
    "no-promotion": lambda tf: tf.constant(1) + tf.constant(1.0),
    "no-truncation": lambda tf: tf.constant(1) * 1.5,
    "divide-mixed": lambda tf: tf.constant(1) / 2.0,
    "unhashable": lambda tf: hash(tf.constant(1)),
    "unhashable-variable": lambda tf: hash(tf.Variable(1)),
    "references": references,
    "index": lambda tf: [tf.constant(CUBE)[index] for index in INDICES * 2],
    "index-variable": lambda tf: [tf.Variable(CUBE)[index] * 1 for index in INDICES],
    "index-tensors": lambda tf: [tf.constant(CUBE)[tf.constant(1), : tf.constant(2), tf.newaxis],
                                 tf.constant(CUBE)[tf.constant(i64(1)) :, 0],
                                 tf.constant(M)[tf.constant(M) > 2]],
    "index-outside": lambda tf: tf.constant(M)[2],
    "index-float": lambda tf: [tf.constant(M)[1], tf.constant(M)[1.0]],
    "index-vector": lambda tf: tf.constant(M)[i32([0, 1])],
    "iterate": lambda tf: [list(tf.constant(M)), list(tf.Variable(["a", "b"]))],
    "iterate-scalar": lambda tf: list(tf.constant(1)),
    "pack": lambda tf: [tf.convert_to_tensor([[1, tf.constant(2.0)], tf.Variable([3.0, 4.0])]),
                        tf.convert_to_tensor([tf.constant(1), 2], tf.int64)],
    "registered": registered,
    "set_shape": lambda tf: tf.constant(M).set_shape([3, None]),
    "static": as_text(lambda tf: [
        (tf.is_tensor(x), tf.is_symbolic_tensor(x), tf.get_static_value(x))
        for x in (tf.constant(M), tf.Variable(1), M, 1)]),
    "updates": updates,
    "scatters": scatters,
    "assign-shape": lambda tf: tf.Variable(M).assign([1.0]),
    "assign-open-shape": lambda tf: tf.Variable(1.0, shape=tf.TensorShape(None)).assign(M),
    "count_up_to": lambda tf: [(v := tf.Variable(0)).count_up_to(2), v.count_up_to(2), v],
    "variable-options": as_text(lambda tf: [
        (v.trainable, v.synchronization.name, v.aggregation.name, v.constraint, v.get_shape())
        for v in (tf.Variable(1), tf.Variable(
            lambda: [1.0], constraint=abs, synchronization=tf.VariableSynchronization.ON_READ,
            aggregation=tf.VariableAggregation.SUM))]),
    "copies": copies,
    "indexed-slices": lambda tf: tf.convert_to_tensor(
        -tf.IndexedSlices(tf.constant(M), tf.constant([2, 0]), tf.constant([3, 3]))),
    "scoped-names": scoped_names,
    "modules": modules,
    "module-name": lambda tf: tf.Module("a b").name,
    "shapes": as_text(shapes),
    "shape-rank": lambda tf: tf.TensorShape([1]).assert_same_rank([1, 1]),
    "shape-undefined": lambda tf: tf.TensorShape([None]).assert_is_fully_defined(),
    "specs": as_text(specs),
    "dtypes": as_text(lambda tf: [tf.uint8.limits, tf.float32.limits,
                                  tf.int8.is_subtype_of(tf.int8),
                                  tf.qint8 in tf.dtypes.QUANTIZED_DTYPES]),
    "nests": as_text(nests),
    "nest-composites": composites,
    "nest-lenient": as_text(lambda tf: [
        tf.nest.map_structure(operator.add, [1, {"a": 2}], (3, {"a": 4}), check_types=False)]),
    "nest-types": lambda tf: tf.nest.assert_same_structure([1], (1,)),
    "nest-namedtuple": lambda tf: tf.nest.assert_same_structure(Point(1, 2), [1, 2]),
    "nest-keys": lambda tf: tf.nest.assert_same_structure({"a": 1}, {"b": 1}),
    "nest-length": lambda tf: tf.nest.map_structure(max, [[1]], [[1, 2]]),
    "nest-depth": lambda tf: tf.nest.assert_same_structure([1], [[1]]),
    "nest-count": lambda tf: tf.nest.pack_sequence_as([1, 2], [1]),
    "initializers": initializers,
    "device-specs": device_specs,
    "cpus": as_text(lambda tf: [tf.config.list_physical_devices("CPU"),
                                tf.config.get_visible_devices("CPU"),
                                tf.config.list_logical_devices("CPU")]),
}
# fmt: on
CASES = [Script(label, call) for label, call in CALLS.items()]
