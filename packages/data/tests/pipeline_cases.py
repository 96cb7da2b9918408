"""Small programs over `tf.data`. `tools/record_pipelines.py` records TensorFlow's answers."""

import collections
import gzip
import zlib

import numpy as np

from pipeline_outcomes import elements
from random_pipelines import random_pipeline

Pair = collections.namedtuple("Pair", "a b")
BOM = b"\xef\xbb\xbf"


def transformations(tf, folder):
    D, R, X = tf.data.Dataset, tf.data.Dataset.range, tf.data.experimental
    slices, spec = D.from_tensor_slices, tf.TensorSpec
    ragged = tf.ragged.constant([[1, 2], [], [3], [4, 5, 6]])
    deep = tf.ragged.constant([[[1], [2, 3]], [], [[4]]])
    sparse = tf.SparseTensor([[0, 1], [2, 0], [2, 2]], [b"a", b"b", b"c"], [4, 3])
    lengths = R(1, 8).map(lambda n: tf.range(n * 3 % 5))
    unknown, zero = R(3).filter(lambda x: x > 0), np.int64(0)

    def bad(dataset, at=2):
        return dataset.map(
            lambda x: x + tf.gather(np.zeros(1, np.int64), tf.cast(x == at, tf.int32))
        )

    def yielding(items, signature):
        def generate():
            for item in items:
                if isinstance(item, Exception):
                    raise item
                yield item

        return D.from_generator(generate, output_signature=signature)

    def seeded(make):
        tf.random.set_seed(1)
        try:
            dataset = make()
            return [elements(tf, iter(x)) for x in (dataset, dataset, dataset.repeat(2))]
        finally:
            tf.random.set_seed(None)

    def passes(dataset):
        return [elements(tf, iter(dataset)) for _ in range(3)]

    def branching(x):
        if x % 2 == 0:
            x = x * 10
        return x

    def table():
        return X.index_table_from_dataset(slices(["a", "b"]), 2).lookup(tf.constant(["b", "z"]))

    def calls_for_cache():
        calls = []
        noting = R(20).map(lambda x: tf.py_function(lambda y: calls.append(y) or y, [x], tf.int64))
        cached = noting.cache()
        for iterator in map(iter, [cached] * 2):
            elements(tf, iterator, 20)
        return len(calls)

    counting = X.Reducer(lambda _: zero, lambda n, x: n + x, lambda n: (n, n * 2))
    return {
        "nested": lambda: slices(
            {"x": ([1, 2], [[3.0], [4.0]]), "y": Pair(["a", "b"], [True, False])}
        ),
        "none": lambda: R(3).map(lambda x: (None, x)).batch(2),
        "one element": lambda: D.from_tensors(([1, 2], "a", ragged, sparse)),
        "empty": lambda: slices(np.zeros((0, 2))).batch(2),
        "scalar slices": lambda: slices(1),
        "uneven slices": lambda: slices(([1, 2], [1])),
        "list": lambda: X.from_list([(1, [1]), (2, [3, 4])]),
        "range": lambda: [R(5, 0, -2), R(2, 5, output_type=tf.float32), R(3, 1)],
        "range without bounds": R,
        "range of step 0": lambda: R(1, 2, 0),
        "counter": lambda: [D.counter(2, -3), D.counter(dtype=tf.int32)],
        "random": lambda: [passes(D.random(3, x).take(2)) for x in (None, True)],
        "ragged": lambda: [
            slices(ragged),
            slices(ragged).batch(3),
            slices(deep).batch(2).unbatch(),
        ],
        "ragged map": lambda: [slices(deep).map(lambda x: x + 1), slices(ragged).map(lambda x: x)],
        "ragged batch": lambda: lengths.map(lambda x: (x, tf.ones([2]), x[None])).ragged_batch(3),
        "sparse": lambda: [
            slices(sparse),
            slices(sparse).batch(3),
            slices(sparse).batch(3).unbatch(),
        ],
        "sparse batch": lambda: [lengths.sparse_batch(3, [5]), lengths.sparse_batch(4, [None])],
        "sparse batch too long": lambda: lengths.sparse_batch(2, [3]),
        "batch": lambda: [R(7).batch(3), R(7).batch(3, True), R(9).batch(2).batch(2, True)],
        "batch of 0": lambda: R(3).batch(0),
        "batch of unlike shapes": lambda: lengths.batch(2),
        "batch of strings": lambda: (
            slices(["a", "", "c\0"]).shuffle(3, 1).map(lambda x: [x]).batch(2)
        ),
        "padded": lambda: [lengths.padded_batch(3), lengths.padded_batch(4, 6, np.int64(-1), True)],
        "padded nest": lambda: lengths.map(lambda x: {"s": tf.as_string(x), "n": 1}).padded_batch(
            4, {"s": [None], "n": []}, {"s": "-", "n": None}
        ),
        "padded too short": lambda: lengths.padded_batch(2, [3]),
        "padded wrong rank": lambda: lengths.padded_batch(2, [3, 3]),
        "padded wrong dtype": lambda: lengths.padded_batch(2, padding_values=1.0),
        "unbatch": lambda: [R(5).batch(2).unbatch(), R(6).batch(2, True).unbatch()],
        "unbatch scalars": lambda: R(2).unbatch(),
        "rebatch": lambda: [
            R(9).batch(4).rebatch([2, 1]),
            R(9).batch(4).rebatch(2, True),
            R(8).batch(4, True).rebatch(2),
        ],
        "window": lambda: [R(7).window(3, 2, 2), R(7).window(3, 2, 2, True), R(7).window(2, 3)],
        "window nest": lambda: slices({"a": [1, 2, 3], "b": ragged[:3]}).window(2).flat_map(D.zip),
        "cache of a counted pass": calls_for_cache,
        "filter that runs dry": lambda: [
            elements(tf, iter(step(D.counter().filter(lambda x: x < 10))), n)
            for step, n in [(lambda d: d.map(abs), 10), (lambda d: d.batch(2), 5)]
        ],
        "nested states": lambda: [
            R(4).reduce((0, {"a": 0.0}), lambda s, x: (s[0] + 1, {"a": s[1]["a"] + 2})),
            R(3).scan((zero, (zero,)), lambda s, x: ((s[0] + x, (s[0],)), s)),
        ],
        "window of 0": lambda: R(3).window(0),
        "buckets": lambda: lengths.bucket_by_sequence_length(tf.size, [2, 4], [2, 3, 1]),
        "buckets to bounds": lambda: lengths.bucket_by_sequence_length(
            tf.size, [2, 6], [2, 3, 1], pad_to_bucket_boundary=True
        ),
        "groups": lambda: R(11).group_by_window(lambda x: (7 - x) % 3, lambda _, w: w.batch(9), 2),
        "reducer": lambda: R(9).apply(X.group_by_reducer(lambda x: -x % 3, counting)),
        "shuffle": lambda: passes(R(6).shuffle(4, 3)),
        "shuffle in memory": lambda: passes(slices(np.arange(30)).shuffle(8, 3).batch(7)),
        "shuffle alike": lambda: passes(R(6).shuffle(4, 0, False)),
        "shuffle all": lambda: R(9).shuffle(tf.data.UNKNOWN_CARDINALITY, 5),
        "shuffle repeat": lambda: passes(R(6).shuffle(4, 3).repeat(2)),
        "shuffle map repeat": lambda: passes(R(6).shuffle(4, 3).map(lambda x: x + 1).repeat(2)),
        "shuffle of 0": lambda: R(3).shuffle(0),
        "global seed": lambda: seeded(lambda: R(4).shuffle(4)),
        "random in map": lambda: seeded(lambda: R(2).map(lambda _: tf.random.uniform([]))),
        **{
            f"random in chunks: {name}": lambda f=f: seeded(lambda: R(7).map(f).batch(5))
            for name, f in {
                "uniform": lambda _: tf.random.uniform([5], seed=1, dtype=tf.float64),
                "normal": lambda _: tf.round(tf.random.normal([1, 5], seed=2) * 100),
                "integers": lambda n: n + tf.random.uniform([3], 0, 99, tf.int64, seed=3),
                "crop": lambda n: tf.image.random_crop(tf.range(9, dtype=n.dtype) + n, [2], 4),
                "clip": lambda _: tf.clip_by_value(tf.random.uniform([2], seed=5), 0.3, 0.6),
                "not after all": lambda n: tf.gather(
                    [n, -n], tf.random.uniform([], 0, 2, "int32", 6)
                ),
            }.items()
        },
        "take and skip": lambda: [x for n in (-1, 0, 2) for x in (unknown.take(n), R(3).skip(n))],
        "endless": lambda: [
            R(2).repeat().skip(-1),
            R(0).repeat(),
            unknown.repeat(),
            unknown.repeat(0),
        ],
        "shard": lambda: [R(7).shard(3, 1), R(2).repeat().shard(3, 2)],
        "shard out of range": lambda: R(3).shard(2, 2),
        "filter not bool": lambda: R(3).filter(lambda x: x),
        "unique": lambda: slices(["a", "b", "a"]).unique(),
        "zip": lambda: [D.zip(R(3), unknown), D.zip({"a": R(2), "b": (R(9).repeat(), R(4))})],
        "zip of a list": lambda: D.zip([R(1), R(1)]),
        "concatenate": lambda: [
            D.from_tensors([1]).concatenate(D.from_tensors([1, 2])),
            R(3).repeat().concatenate(unknown),
        ],
        "concatenate unlike": lambda: R(1).concatenate(slices([1.0])),
        "enumerate": lambda: slices(["a", "b"]).enumerate(5),
        "autograph": lambda: R(4).map(branching),
        "map gives lists": lambda: R(2).map(lambda x: [x, [x, x], {"k": 1.5}]),
        "map gives an object": lambda: R(2).map(lambda x: object()),
        "map of 0 calls": lambda: R(2).map(abs, 0),
        "py_function": lambda: R(3).map(lambda x: tf.py_function(lambda y: y + 1, [x], tf.int64)),
        "flat_map": lambda: R(3).flat_map(lambda x: R(x).map(lambda y: x * 10 + y)),
        "interleave": lambda: [R(6).interleave(R, 3, 2, calls) for calls in (None, 2)],
        "interleave past its cycle": lambda: R(6).interleave(R, 2, 2, 3),
        "scan": lambda: R(4).scan(
            tf.zeros([0], tf.int64), lambda s, x: (tf.concat([s, [x]], 0), s)
        ),
        "scan changes type": lambda: R(4).scan(0, lambda s, x: (x, x)),
        "reduce": lambda: R(5).reduce({"n": 0, "t": zero}, lambda s, x: {"n": s["n"] + 1, "t": x}),
        "single": lambda: R(3).batch(3).get_single_element(),
        "single of two": lambda: R(2).get_single_element(),
        "at": lambda: X.at(R(5, 9), 2),
        "at past the end": lambda: X.at(R(2), 5),
        "choose": lambda: [
            D.choose_from_datasets([R(2), R(10, 14)], R(2).repeat(), stop) for stop in (False, True)
        ],
        "sample": lambda: [
            D.sample_from_datasets([R(5), R(10, 15)], weights, 3)
            for weights in (None, [0.3, 0.7], [0.0, 1.0], D.from_tensors([0.8, 0.2]).repeat(20))
        ],
        "sample endless": lambda: D.sample_from_datasets([R(2).repeat(), R(5, 7).repeat()], seed=2),
        "resample": lambda: [
            R(60).map(lambda x: x % 4 // 3).rejection_resample(lambda x: x, [0.5, 0.5], known, 3)
            for known in ([0.75, 0.25], None)
        ],
        "asserted": lambda: [
            elements(tf, iter(R(n).apply(X.assert_cardinality(2))), min(n + 1, 3))
            for n in (1, 2, 3)
        ],
        "pad to cardinality": lambda: slices({"a": [1, 2]}).apply(X.pad_to_cardinality(3)),
        "table": table,
        "len": lambda: len(R(7).batch(2)),
        "len of endless": lambda: len(R(1).repeat()),
        "repr": lambda: [repr(x) for x in (R(1), R(1).shuffle(1), R(1).batch(1), unknown)],
        "numpy": lambda: list(
            D.from_tensors((1, "a", [1.5], tf.sparse.eye(2))).as_numpy_iterator()
        ),
        "generator": lambda: yielding([(1, [1]), (2, [])], (spec([]), spec([None], tf.int32))),
        "generator of ragged": lambda: yielding([ragged], tf.RaggedTensorSpec([4, None], tf.int32)),
        "generator misfits": lambda: yielding([1, [2], "a", 4], spec([], tf.int32)),
        "generator raises": lambda: yielding([1, KeyError(), 3], spec([], tf.int32)),
        "generator arguments": lambda: R(3).flat_map(
            lambda n: D.from_generator(range, tf.int64, args=[n])
        ),
        "optional": lambda: [
            (x := tf.experimental.Optional.from_value({"a": ragged})).has_value(),
            x.get_value(),
            x.element_spec,
            iter(R(0)).get_next_as_optional().has_value(),
        ],
        "optional without value": lambda: tf.experimental.Optional.empty(spec([])).get_value(),
        "past the end": lambda: iter(R(0)).get_next(),
        "unknown option": lambda: setattr(tf.data.Options(), "speed", 1),
        "option of wrong type": lambda: setattr(tf.data.Options(), "deterministic", 1),
        "frozen option": lambda: setattr(R(1).options(), "deterministic", True),
        "options start unset": lambda: [
            getattr(tf.data.Options().autotune, name)
            for name in ("initial_parallelism", "min_parallelism")
        ],
        **{
            f"error before {name}": lambda step=step: step(bad(R(7)))
            for name, step in {
                "take": lambda d: d.take(4),
                "skip": lambda d: d.skip(4),
                "shard": lambda d: d.shard(2, 1),
                "batch": lambda d: d.prefetch(1).batch(2),
                "padded batch": lambda d: d.padded_batch(2),
                "window": lambda d: d.window(3),
                "cache": lambda d: d.cache(),
                "shuffle": lambda d: d.shuffle(2, 1),
                "zip": lambda d: D.zip(R(9), d, R(9)),
                "scan": lambda d: d.scan(zero, lambda s, x: (s + x, s)),
                "map": lambda d: d.map(lambda x: x + 1, 3),
                "prefetch": lambda d: d.prefetch(2),
                "ignore_errors": lambda d: d.ignore_errors(),
                "interleave": lambda d: d.interleave(lambda x: bad(R(x, x + 3)), 2, 2),
            }.items()
        },
    }


def in_functions(tf, folder):
    D, R = tf.data.Dataset, tf.data.Dataset.range
    outer, weight = R(5).map(lambda x: x * x), tf.Variable(np.int64(2))

    @tf.function
    def total(items):
        result = tf.constant(0, tf.int64)
        for x in items:
            if x > 10:
                break
            result += x
        return result

    @tf.function
    def builtins(dataset):
        result = len(dataset)
        for i, (x, y) in enumerate(zip(dataset, outer)):
            result += i * x - y
        return result

    @tf.function
    def two(iterator):
        return next(iterator), iterator.get_next()

    @tf.function
    def built(n):
        return R(n).shuffle(4, 3).map(lambda x: x * weight + n).batch(9).get_single_element()

    @tf.function
    def made(n):
        return R(n).batch(2)

    def updating():
        R(4).prefetch(2).map(lambda x: weight.assign_add(x), 1).reduce(0, lambda n, _: n + 1)
        return weight

    iterator = iter(R(5))
    return {
        "loop over a dataset": lambda: [total(outer), total(R(3)), total(iter(R(4)))],
        "builtins": lambda: builtins(R(3, 7)),
        "iterator argument": lambda: [two(iterator), next(iterator), two(iter(R(7, 9)))],
        "iterator runs out": lambda: two(iter(R(1))),
        "built within": lambda: [built(tf.constant(6, tf.int64)) for _ in range(2)],
        "returned": lambda: made(tf.constant(3, tf.int64)),
        "captured": tf.function(lambda: outer.reduce(np.int64(0), tf.add)),
        "generator within": tf.function(
            lambda: D.from_generator(lambda: [1, 2], tf.int32, []).batch(2).get_single_element()
        ),
        "updates a variable": updating,
    }


def in_sessions(tf, folder):
    v1 = tf.compat.v1

    def drained(make):
        with tf.Graph().as_default(), v1.Session() as session:
            element, feeds = make(session)
            found = []
            try:
                while True:
                    found.append(session.run(element, feeds))
            except tf.errors.OutOfRangeError:
                return found

    def one_shot(session):
        dataset = v1.data.Dataset.range(5).map(lambda x: {"y": x + 1}).batch(2)
        return v1.data.make_one_shot_iterator(dataset).get_next(), {}

    def fed(session, initializes=True):
        rows = v1.placeholder(tf.float32, [None])
        iterator = v1.data.make_initializable_iterator(v1.data.Dataset.from_tensor_slices(rows))
        if initializes:
            session.run(iterator.initializer, {rows: [1.0, 2.0]})
        return iterator.get_next(), {}

    def switched(session):
        own = v1.data.Iterator.from_structure(tf.int64, [])
        session.run(own.make_initializer(v1.data.Dataset.range(3)))
        handle = v1.placeholder(tf.string, [])
        element = v1.data.Iterator.from_string_handle(handle, tf.int64).get_next()
        return element, {handle: session.run(own.string_handle())}

    return {
        "one shot": lambda: drained(one_shot),
        "initializable": lambda: drained(fed),
        "uninitialized": lambda: drained(lambda session: fed(session, False)),
        "string handle": lambda: drained(switched),
    }


def of_files(tf, folder):
    data, X = tf.data, tf.data.experimental

    def file(content):
        path = folder / f"{len(list(folder.iterdir()))}.bin"
        path.write_bytes(content)
        return str(path)

    def records(items, options=None):
        with tf.io.TFRecordWriter(path := file(b""), options) as writer:
            for item in items:
                writer.write(item)
        return (folder / path).read_bytes()

    def csv(content, defaults=(0, ""), **settings):
        return X.CsvDataset(file(content), list(defaults), **settings)

    def batches(content, **settings):
        settings = {"num_epochs": 1, "shuffle": False} | settings
        return X.make_csv_dataset(file(content), 2, **settings)

    def example(number):
        feature = {"n": tf.train.Feature(int64_list={"value": [number]})}
        return tf.train.Example(features={"feature": feature}).SerializeToString()

    def saved(dataset, **settings):
        dataset.save(path := file(b"") + ".saved", **settings)
        return data.Dataset.load(
            path, None, settings.get("compression"), lambda x: x.flat_map(lambda y: y)
        )

    three = records([b"a", b"", b"ccc"])
    text, table = b"a\r\n\nb\rc\n", b"n,x,s,big,none\n1,2.5,a,3000000000,\n,1e3,7,1,\n3,,,2,\n"
    mixed = data.Dataset.from_tensor_slices(
        {"r": tf.ragged.constant([["a"], []]), "s": tf.sparse.eye(2), "x": [1, 2]}
    )
    features = {"n": tf.io.FixedLenFeature([], tf.int64)}
    return {
        "record bytes": lambda: three,
        "records": lambda: data.TFRecordDataset([file(three), file(b""), file(three)]),
        "records in parallel": lambda: data.TFRecordDataset(
            [file(three), file(records([b"x"] * 5)), file(three)], num_parallel_reads=2
        ),
        "records by dataset": lambda: data.TFRecordDataset(data.Dataset.list_files(file(three))),
        "records compressed": lambda: [
            data.TFRecordDataset(file(records([b"a", b"b"], kind)), kind)
            for kind in ("GZIP", "ZLIB")
        ],
        "records of two members": lambda: data.TFRecordDataset(
            file(gzip.compress(three) * 2), "GZIP"
        ),
        "records not compressed": lambda: data.TFRecordDataset(file(three), "GZIP"),
        "records cut short": lambda: data.TFRecordDataset([file(three[:-2]), file(three)]),
        "records corrupt": lambda: [
            data.TFRecordDataset([file(three[:at] + b"?" + three[at + 1 :]), file(three)])
            for at in (17, 46)
        ],
        "records missing": lambda: next(iter(data.TFRecordDataset(str(folder / "absent")))),
        "records parsed": lambda: X.make_batched_features_dataset(
            file(records(map(example, range(5)))), 2, features, num_epochs=2, shuffle_seed=1
        ),
        "records parsed singly": lambda: (
            data.TFRecordDataset(file(records([example(1), b"\xff", example(3), example(4)])))
            .map(lambda x: tf.io.parse_single_example(x, features))
            .ignore_errors()
            .batch(2)
        ),
        "no files match": lambda: data.Dataset.list_files(str(folder / "absent*")),
        "lines": lambda: [data.TextLineDataset(file(x)) for x in (text, BOM + b"a", b"a\n\r", b"")],
        "lines compressed": lambda: data.TextLineDataset(file(zlib.compress(text)), "ZLIB"),
        "lines of unknown compression": lambda: list(data.TextLineDataset(file(text), "gzip")),
        "fixed": lambda: data.FixedLengthRecordDataset(file(b"Habcdeff"), 2, 1, 3),
        "fixed misfit": lambda: next(iter(data.FixedLengthRecordDataset(file(b"abc"), 2))),
        "fixed compressed": lambda: data.FixedLengthRecordDataset(
            file(gzip.compress(b"Habcdeff")), 2, 1, 3, compression_type="GZIP"
        ),
        "csv line ends": lambda: csv(b"1,a\r\n2,b\r3,c\n4,d"),
        "csv quotes": lambda: csv(b'1,"a,\r\n""b"""\n"2",""\n3,"x"'),
        "csv without quoting": lambda: csv(b'1,"a"\n', use_quote_delim=False),
        "csv mark": lambda: [
            csv(BOM + b"1,a\n2,b"),
            csv(BOM + b"a,1", ["", 0]),
            csv(BOM + b'"a"', [""]),
        ],
        "csv mark in header": lambda: csv(BOM + b"n,s\r\n1,a\r\n", header=True),
        "csv bad rows": lambda: csv(b'1,a\nx,b\n3\n4,d,e\n\n5,a"b\n 6 ,f\n+7,\n'),
        "csv unclosed": lambda: [csv(b'1,a\n2,"b\n3,c\n'), csv(b'1,"a"x\n2,"b"\n3,c\n')],
        "csv one column": lambda: csv(b"1\n\n3\n", [99]),
        "csv required": lambda: csv(b"1.5,a\n,b\nNA,NA\n", [tf.float32, "?"], na_value="NA"),
        "csv columns": lambda: [
            csv(b"1;x;a;y\n2;x;b\n3;x\n", field_delim=";", select_cols=[0, 2]),
            csv(b"x,1,a\nx,2,b,y\nx,3\n", exclude_cols=[0]),
        ],
        "csv columns out of order": lambda: csv(b"1,a", select_cols=[1, 0]),
        "csv without its header": lambda: next(iter(csv(b"", header=True))),
        "csv batches": lambda: batches(table, label_name="n"),
        "csv batches selected": lambda: batches(table, select_columns=["s", 0]),
        "csv batches shuffled": lambda: batches(
            table, shuffle=True, shuffle_seed=4, num_epochs=None
        ),
        "csv batches with a mark": lambda: batches(BOM + b"a,b\r\n1,2\r\n"),
        "csv batches without label": lambda: batches(table, label_name="y"),
        "csv batches of a short row": lambda: batches(b"a,b\n1\n"),
        "csv batches of equal names": lambda: batches(b"a,a\n1,2\n"),
        "saved": lambda: [saved(mixed, compression=kind) for kind in (None, "GZIP", "SNAPPY")],
        "saved in shards": lambda: saved(data.Dataset.range(5), shard_func=lambda x: x % 2),
        "cached in a file": lambda: data.Dataset.range(3).cache(file(b"") + ".c").repeat(3),
        "snapshot": lambda: (
            data.Dataset.range(3).snapshot(file(b"") + ".s", shard_func=lambda x: x * 0).repeat(2)
        ),
    }


def vectorised(tf, folder):
    """Functions of the kinds that run on whole chunks, where the rows' axis must not be taken."""
    numbers = np.random.default_rng(0).normal(size=(3, 3, 3)).astype(np.float32)
    rows = numbers, np.array([2, 0, 1]), np.array(["1,2", "3,4", "5,6"])
    dataset, other = tf.data.Dataset.from_tensor_slices(rows), numbers[0]
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["3,4"], [7]), -1)
    functions = {
        "broadcast": lambda x, n, s: (x * tf.cast(n, tf.float32), x[0] + other, x[0, 0] - other[0]),
        "where": lambda x, n, s: tf.where(n > 0, x, other[0]),
        "reductions": lambda x, n, s: (tf.reduce_sum(x), tf.reduce_max(x, -2, True), tf.argmax(x)),
        "scans": lambda x, n, s: (tf.cumsum(x), tf.reverse(x, [0]), tf.nn.softmax(x[0])),
        "shapes": lambda x, n, s: (tf.reshape(x, [-1, 1]), tf.expand_dims(n, -1), tf.shape(x) + 1),
        "squeeze": lambda x, n, s: (tf.squeeze(x[:1]), tf.squeeze(x[None, :1], [1])),
        "layout": lambda x, n, s: (
            tf.transpose(x),
            tf.pad(x, [[1, 0], [0, 2]]),
            x[..., ::-2, None],
        ),
        "joins": lambda x, n, s: (
            tf.stack([x, other], 1),
            tf.concat([other, x], 0),
            *tf.unstack(x),
        ),
        "gathers": lambda x, n, s: (
            tf.gather(other, n, axis=1),
            tf.gather(x, [1]),
            tf.one_hot(n, 3),
        ),
        "paired gather": lambda x, n, s: tf.gather(x, n),
        "strings": lambda x, n, s: (*tf.io.decode_csv(s, [0, 0.0]), tf.strings.length(s)),
        "bytes": lambda x, n, s: tf.io.decode_raw(s, tf.uint8),
        "lookup": lambda x, n, s: table.lookup(s),
        "constants": lambda x, n, s: (1.5, other, s),
    }
    return {
        f"chunked {name}": lambda f=function: dataset.map(f).batch(3)
        for name, function in functions.items()
    }


def randomly(tf, folder):
    return {f"random {n}": lambda n=n: random_pipeline(tf, n) for n in range(150)}


GROUPS = [transformations, in_functions, in_sessions, of_files, vectorised, randomly]
