from op_cases import Script, i32, rand

TABLE = rand(4, 3)
USES = {
    "read": lambda tf, v: v * v,
    "rows": lambda tf, v: tf.gather(v, [[3, 0], [3, 1]]),
    "one-row": lambda tf, v: v.sparse_read(2),
    "rows-twice": lambda tf, v: tf.gather(v, [3, 0]) * tf.nn.embedding_lookup(v, [1, 3]),
    "rows-and-whole": lambda tf, v: [tf.gather(v, [3, 0]), v + 1],
    "columns": lambda tf, v: tf.gather(v, [2, 2], axis=1),
    "coordinates": lambda tf, v: v.gather_nd(i32([[3, 0], [3, 0], [1, 2]])),
    "coordinates-of-rows": lambda tf, v: v.gather_nd(i32([[3], [1]])),
    "slice": lambda tf, v: v[1:, ::-2],
}
CASES = [
    Script(f"variable-{label}", lambda tf, use=use: use(tf, tf.Variable(TABLE)))
    for label, use in USES.items()
]
