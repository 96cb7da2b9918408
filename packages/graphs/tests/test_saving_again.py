"""A model that is loaded and saved again gives the answers that TensorFlow gave for the first."""

import shutil

import pytest

import tailrace as tf
from graph_cases import assert_as_recorded, load_models, scenarios_on_objects


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    return tmp_path_factory.mktemp("copies")


@pytest.mark.parametrize(("family", "name"), scenarios_on_objects())
def test_a_copy_matches_tensorflow(family, name, saved, copies, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")
    model, _ = load_models(family).scenarios[name]
    if not (copies / model).exists():
        loaded = tf.saved_model.load(saved / model)
        tf.saved_model.save(loaded, copies / model, loaded.signatures)
    assert_as_recorded(tf, family, name, copies / model)


def test_tables_that_a_file_shares_by_name_work_in_other_functions(saved, tmp_path):
    """The model maps "red" to 7, "green" to -1 and other words to 2. Its twin swaps the two."""
    shutil.copytree(saved / "tf1_saved_again", tmp_path / "twin")
    (tmp_path / "twin/assets/words.txt").write_text("green\nred\n")
    root = tf.Module()
    root.parts = [tf.saved_model.load(p) for p in (saved / "tf1_saved_again", tmp_path / "twin")]
    root.f = tf.function(lambda x: tf.stack([part.serve(x)["y"] for part in root.parts]))
    words, expected = tf.constant(["red", "green", "?"]), [[7, -1, 2], [-1, 7, 2]]
    assert root.f(words).numpy().tolist() == expected
    tf.saved_model.save(root, tmp_path / "both")
    assert tf.saved_model.load(tmp_path / "both").f(words).numpy().tolist() == expected
