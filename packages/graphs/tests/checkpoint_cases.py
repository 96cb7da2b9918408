"""An object of every kind that a checkpoint holds, made by TensorFlow or by tailrace."""

import collections

import numpy as np

Pair = collections.namedtuple("Pair", "left right")
TYPES = "bool int8 uint16 int64 bfloat16 float16 float64 complex64"


def menagerie(tf, n):
    """Each value in it depends on `n`."""

    class Note(tf.train.experimental.PythonState):
        text = f"note {n}"

        def serialize(self):
            return self.text

        def deserialize(self, string_value):
            self.text = string_value.decode()

    root = tf.Module()
    root.weight = root.tied = tf.Variable(np.full((2, 3), n, np.float32), name="weight")
    root.types = {name: tf.Variable(tf.cast([n, 0], name)) for name in TYPES.split()}
    root.odd = {"a.b/c": [None, (tf.Variable([f"é{n}" * 100, ""]), [tf.Variable(n)])]}
    root.pair = Pair(1, tf.Variable(n + 1))
    root.inner = tf.Module()
    root.inner.parent, root.inner.note = root, Note()
    root.generator = tf.random.Generator.from_seed(n)
    root.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, [-1, -1])
    root.table.insert([f"key {n}"], tf.constant([[n, 2]], tf.int64))
    root.dense = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, 0.0, -1, -2, 8)
    root.dense.insert(tf.constant([n, n + 8], tf.int64), [0.5, 1.5])
    root.static = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)
    return root


def state(tf, root):
    """All that `menagerie` puts in it."""
    text, (number,) = root.odd["a.b/c"][1]
    tensors = [root.tied, text, number, root.pair.right, root.generator.state]
    tensors += [root.table.lookup([f"key {n}" for n in range(4)]), *root.types.values()]
    tensors += [root.dense.lookup(tf.range(12, dtype=tf.int64))]
    return [root.inner.note.text, *(tensor.numpy().tolist() for tensor in tensors)]


def optimizer(tf, variables, n):
    """The least that has slots, as the optimizers of Keras 2 do."""

    class Optimizer(tf.Module):
        def get_slot_names(self):
            return ["m"]

        def get_slot(self, var, name):
            return slots[id(var)]

        def _create_or_restore_slot_variable(self, slot_variable_position, slot_name, variable):
            return self.get_slot(variable, slot_name)

    slots = {id(variable): tf.Variable(variable * 0 + n) for variable in variables}
    return Optimizer()
