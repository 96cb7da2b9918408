"""Samplers of classes. For the unigram samplers, only the expected counts are TensorFlow's."""

from op_cases import Case, Script, i64

GIVEN = {"true_classes": i64([[0, 3], [4, 1]]), "num_true": 2, "num_sampled": 4, "seed2": 5}
LAW = GIVEN | {"unique": False, "range_max": 5}


def expected(op, **arguments):
    return Script(op, lambda tf: getattr(tf.raw_ops, op)(**LAW, **arguments).true_expected_count)


CASES = [
    Case("AllCandidateSampler", "all", **GIVEN | {"unique": True, "num_sampled": 5}),
    Case("UniformCandidateSampler", "repeats", **LAW),
    Case("UniformCandidateSampler", "num-true", **LAW | {"num_true": 1}),
    Case("LogUniformCandidateSampler", "unique", **LAW | {"unique": True}),
    expected("LearnedUnigramCandidateSampler"),
    expected("FixedUnigramCandidateSampler", unigrams=[*range(1, 11)], num_shards=2, shard=1),
]
