"""tf.random. Where only the law is TensorFlow's, a mean of many values stands for the numbers."""

from op_cases import Script, f32, i64, rand

SEED, LOGITS, CLASSES, MANY = [1, 2], rand(2, 4), [[0, 3], [4, 1]], 4000


def seeded(label, function, seed=7):
    def run(tf):
        tf.random.set_seed(seed)
        try:
            return function(tf.random)
        finally:
            tf.random.set_seed(None)

    return Script(label, run)


def means(label, function):
    def run(tf):
        return [(x.dtype.name, x.numpy().mean(0, "f8")) for x in inner.run(tf)]

    inner = seeded(label, function)
    return Script(label, run).within(0.05)


def stateful(r, seed=None):
    return [
        r.uniform([2], seed=seed), r.uniform([2], seed=seed), r.uniform([], -1, [1, 2], seed=seed),
        r.uniform([3], 2, 9, "int64", seed), r.normal([3], 1, 2, "float64", seed),
        r.truncated_normal([3], seed=seed), r.categorical(LOGITS, 3, seed=seed),
        r.categorical(LOGITS, 3, "int32", seed), r.shuffle([1, 2, 3, 4, 5], seed),
    ]  # fmt: skip


def stateless(r):
    return [
        r.stateless_uniform([2], SEED), r.stateless_uniform([2], SEED, 1, 5, "int32"),
        r.stateless_uniform([2], i64(SEED), None, None, "uint32", alg="philox"),
        r.stateless_normal([3], SEED, 1, 2), r.stateless_truncated_normal([3], SEED),
        r.stateless_categorical(LOGITS, 3, SEED), r.split(SEED, 3), r.fold_in(SEED, 5),
        r.experimental.stateless_shuffle([1, 2, 3, 4, 5], SEED),
        r.experimental.index_shuffle([0, 1, 2], SEED, 9),
    ]  # fmt: skip


def generator(r):
    g = r.Generator.from_seed(2**70 + 5)
    found = [
        g.normal([3], 1, 2), g.truncated_normal([2]), g.uniform([], 1, 3), g.uniform_full_int([2]),
        g.uniform([2], 0, 9, "int32"), g.uniform([2], None, None, "int64"), g.make_seeds(2),
        g.skip(3), g.key, g.algorithm, [child.normal([]) for child in g.split(2)],
        r.Generator(g).normal([]), g.normal([]),
        r.Generator.from_key_counter(2**63 + 1, [1, 2], "philox").state,
        r.Generator.from_state([1, 2, 3], r.Algorithm.PHILOX).normal([]),
        r.create_rng_state([12, 34], "philox"), r.create_rng_state(-3, "threefry"),
        r.Generator.from_non_deterministic_state().state.shape.as_list(),
    ]  # fmt: skip
    for reset, *given in (
        (g.reset, [4, 5, 6]),
        (g.reset_from_seed, 1),
        (g.reset_from_key_counter, 1, [2, 3]),
    ):
        reset(*given)
        found.append(g.state.read_value())
    r.set_global_generator(g)
    return found, r.get_global_generator().normal([])


def samplers(r):
    kinds = r.uniform_candidate_sampler, r.log_uniform_candidate_sampler
    drawn = [kind(CLASSES, 2, 4, unique, 6, 3) for kind in kinds for unique in (True, True, False)]
    return drawn, r.all_candidate_sampler(CLASSES, 2, 5, True)


def unigrams(r):
    weights = {"unigrams": [1, 4, 9, 16], "distortion": 0.5, "num_reserved_ids": 1}
    learned = [r.learned_unigram_candidate_sampler(CLASSES, 2, 3, False, 5, 1) for _ in range(2)]
    fixed = r.fixed_unigram_candidate_sampler(CLASSES, 2, MANY, False, 5, **weights)
    return (
        [x.true_expected_count for x in learned],
        fixed.true_expected_count,
        fixed[0].numpy().mean(),
    )


CASES = [
    seeded("global-seed", stateful),
    seeded("both-seeds", lambda r: stateful(r, 3)),
    seeded("op-seed", lambda r: stateful(r, 2**40), None),
    seeded("zero-seeds", lambda r: stateful(r, 0), 0),
    seeded("no-maxval", lambda r: r.uniform([1], dtype="int32")),
    seeded("unknown-algorithm", lambda r: r.stateless_normal([1], SEED, alg="mersenne")),
    *(seeded(f.__name__, f) for f in (stateless, generator, samplers)),
    seeded("unigrams", unigrams).within(0.03),
    seeded("too-few-classes", lambda r: r.uniform_candidate_sampler(CLASSES, 2, 7, True, 6)),
    means(
        "gamma",
        lambda r: [
            r.gamma([MANY], [1, 3], [[1], [2]]),
            r.stateless_gamma([MANY, 2], SEED, [1, 3], 2),
        ],
    ),
    means(
        "poisson", lambda r: [r.poisson([MANY], [0.5, 9]), r.stateless_poisson([MANY], SEED, 2.5)]
    ),
    means(
        "binomial",
        lambda r: [
            r.stateless_binomial([MANY], SEED, 9.0, 0.5),
            r.Generator.from_seed(1).binomial([MANY, 2], f32([5, 9]), 0.3, "float32"),
        ],
    ),
    means(
        "cut-normal",
        lambda r: [r.stateless_parameterized_truncated_normal([MANY], SEED, 1.0, 2.0, 0.0)],
    ),
]
