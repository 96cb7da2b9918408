"""What one library's `Saver` wrote, graph and all, the other restores."""

import pytest
import tensorflow

import tailrace


@pytest.mark.parametrize(("writer", "reader"), [(tailrace, tensorflow), (tensorflow, tailrace)])
def test_checkpoints_pass_both_ways(tmp_path, writer, reader):
    v1 = writer.compat.v1
    with v1.Graph().as_default(), v1.Session() as session:
        weights = v1.get_variable("w", initializer=[1.0, 2.0])
        v1.add_to_collection("outputs", weights * 3)
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(tmp_path / "model"), 7)
    v1 = reader.compat.v1
    with v1.Graph().as_default(), v1.Session() as session:
        prefix = v1.train.latest_checkpoint(str(tmp_path))
        v1.train.import_meta_graph(f"{prefix}.meta").restore(session, prefix)
        results = session.run(v1.trainable_variables() + v1.get_collection("outputs"))
    assert [x.tolist() for x in results] == [[1, 2], [3, 6]]
