import tempfile
from pathlib import Path

from op_cases import Script, f32, i32, i64


def words(tf):
    return tf.lookup.KeyValueTensorInitializer(["a", "b"], [0, 1], value_dtype=tf.int64)


def static(tf):
    table, keys = tf.lookup.StaticHashTable(words(tf), -1), tf.constant(["b", "z", "a"])
    ragged = table.lookup(tf.RaggedTensor.from_row_splits(keys, [0, 1, 3]))
    sparse = table[tf.SparseTensor([[0], [2], [3]], keys, [5])]
    exported = sorted(table.export()[0].numpy())
    return table[keys], ragged.values, sparse.values, table.size(), table.default_value, exported


def vocabularies(tf):
    numbers = tf.lookup.KeyValueTensorInitializer(i64([10, 20]), i64([0, 1]))
    tables = [
        (tf.lookup.StaticVocabularyTable(words(tf), 5), ["b", "y", "z"]),
        (tf.lookup.StaticVocabularyTable(None, 7), ["b", "y"]),
        (tf.lookup.StaticVocabularyTable(numbers, 3, tf.int32), i32([20, 5, -6])),
    ]
    return [(table[tf.constant(keys)], table.size()) for table, keys in tables]


def from_file(label, keys, *args, **kwargs):
    def run(tf):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "words")).write_text("a 1.5\nb 2\nc 3\n")
            source = tf.lookup.TextFileInitializer(str(path), tf.string, *args, **kwargs)
            return tf.lookup.StaticHashTable(source, -1)[tf.constant(keys)]

    return Script(f"TextFileInitializer-{label}", run)


def mutable(tf):
    tables = [tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [0, 0]) for _ in "ab"]
    table, keys = tables[0], tf.constant(i64([1, 2]))
    table.insert([1, 2], f32([[1, 2], [3, 4]]))
    table.remove(keys[1:])
    defaults = tf.constant(f32([[5, 6], [7, 8]]))
    return table[keys], table.lookup(keys, defaults), table.export(), tables[1].size()


def dense(tf):
    table = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", 4)
    table.insert(["a", "b"], [1, 2])
    table.insert_or_assign(["b", "c"], [3, 4])
    table.erase(tf.constant(["a"]))
    return table.lookup(["a", "b", "c"]), table.size()


CASES = [
    Script("StaticHashTable", static),
    Script(
        "StaticHashTable-wrong-keys",
        lambda tf: tf.lookup.StaticHashTable(words(tf), -1)[tf.constant(1)],
    ),
    Script("StaticHashTable-vector-default", lambda tf: tf.lookup.StaticHashTable(words(tf), [1])),
    Script("StaticVocabularyTable", vocabularies),
    Script(
        "StaticVocabularyTable-no-buckets", lambda tf: tf.lookup.StaticVocabularyTable(words(tf), 0)
    ),
    from_file("columns", ["b", "c"], 0, "float32", 1, 2, " "),
    from_file("lines", ["b 2", "b"], -2, "int64", -1, value_index_offset=10),
    from_file("int32-line-numbers", ["a"], 0, "int32", -1),
    Script("MutableHashTable", mutable),
    Script("DenseHashTable", dense),
]
