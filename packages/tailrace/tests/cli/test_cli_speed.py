"""`bench --profile`, `show --plan` and `--precision`."""

from xml.etree import ElementTree

import pytest

import tailrace as tf


@pytest.fixture
def model(tailrace):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "text")])
    def serve(text):
        numbers = tf.map_fn(tf.strings.to_number, text, fn_output_signature=tf.float32)
        y = tf.matmul(numbers[:, None], [[2.0]])
        return {"y": y, "is_two": y == 2}

    tf.saved_model.save(tf.Module(), "<a&b>", signatures=serve)
    return "<a&b>"


def test_a_profile_accounts_for_a_call(tailrace, model, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    command = "bench --profile --seconds 0 -i", '["1", "2", "3"]', model
    rows = tailrace(*command, "--json").json()["profile"]
    assert {row["where"] for row in rows} == {"xla", "host", "python"}
    assert [row["runs"] for row in rows if row["what"] == "StringToNumber"] == [3]
    assert all(row["ms"] > 0 for row in rows)
    assert "host    StringToNumber" in tailrace(*command).out


def test_a_drawing_tells_what_stays_on_the_host_and_why(tailrace, model):
    assert "can be compiled" in tailrace("show --plan plan.svg", model).out
    texts = [x.text for x in ElementTree.parse("plan.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert texts[0] == "<a&b>"
    assert "StringToNumber" in "".join(texts[texts.index("body:") :])
    assert "Host: It works on strings" in texts
    last = max(index for index, text in enumerate(texts) if text.startswith("XLA: "))
    assert "1\xa0MatMul" in texts[last + 1]
    assert tailrace("show frozen.pb --plan frozen.SVG").code == 0


def test_rounding_reports_its_error(tailrace, model):
    given = "-i", f'["{1 + 2**-10}", "4"]', model
    assert tailrace("run", *given).json()["y"][0] == pytest.approx([2 + 2**-9])
    done = tailrace("run --precision BF16", *given)
    assert done.json() == {"y": [[2], [8]], "is_two": [[True], [False]]}
    assert "y: the largest error is 0.00195, among values up to 8" in done.err
    assert "is_two: 1 of 2 values change" in done.err
    report = tailrace("bench --precision bf16 --seconds 0 --json", *given).json()
    assert report["errors"]["y"]["largest_error"] == 2**-9


@pytest.mark.parametrize(
    "command",
    [
        "run tf2 --precision int8",
        "run tf2 --precision bf16 --sandbox",
        "show tf2 --plan plan.png",
        "show tf2 --plan plan.svg --json",
        "show frozen.pb --fetch y",
    ],
)
def test_wrong_usage_of_these(tailrace, command):
    assert tailrace(command).code == 2
