"""Requests and answers, as TF Serving's documents and sources give them."""

import concurrent.futures
import gzip
import math

import numpy as np
import pytest

import tailrace as tf
from serving_support import Client
from tailrace_formats import make_ndarray, make_tensor_proto
from tailrace_serving import Batching, Model, Server, Tenant
from tailrace_serving import _messages as messages

NOT_TEXT = {"b64": "/wA="}


@pytest.fixture(scope="module")
def client(models):
    tenant = Tenant(models=[Model("my model", models[2], labels={"stable": 1})])
    settings = {"batching": Batching(8, (4, 8), seconds=0.02), "max_request_mb": 1}
    with Server([tenant], rest_port=0, grpc_port=0, **settings) as server:
        server.wait_until_loaded()
        yield Client(server)


M = "my%20model"
SPEC = {"name": "my model"}


@pytest.mark.parametrize(
    ("route", "body", "answer"),
    [
        (":predict", {"instances": [1, 0.1]}, {"predictions": [2.0, 0.2]}),
        ("/versions/1:PREDICT", {"instances": [{"x": 1}]}, {"predictions": [2.0]}),
        ("/labels/stable:predict", {"inputs": [1]}, {"outputs": [2.0]}),
        (":predict", {"inputs": {"x": [], "unused": 1}}, {"outputs": []}),
        (":predict", {"inputs": [math.inf, -1e39]}, {"outputs": [math.inf, -math.inf]}),
        (
            ":predict",
            b'\xef\xbb\xbf{"inputs":\r\n[-1.17549435e-38]}',
            {"outputs": [-2.3509887e-38]},
        ),
        (
            ":predict",
            {
                "signature_name": "pair",
                "instances": [{"n": 2**62, "text": "é"}, {"text": NOT_TEXT, "n": 0}],
            },
            {
                "predictions": [
                    {"n": -(2**62), "text": "é", "raw_bytes": {"b64": "w6k="}},
                    {"n": 0, "text": NOT_TEXT, "raw_bytes": NOT_TEXT},
                ]
            },
        ),
        (
            ":predict",
            {"signature_name": "any", "inputs": [[1], [2]]},
            {"outputs": {"x": [[1], [2]], "total": 3}},
        ),
        (
            ":classify",
            {"signature_name": "classify", "examples": [{"x": 0.1}]},
            {"results": [[["c", 0.1], ["c", -0.1]]]},
        ),
        (
            ":regress",
            {
                "signature_name": "regress",
                "context": {"x": 5.0},
                "examples": [{}, {"x": [1.0], "s": ["a"]}],
            },
            {"results": [10.0, 2.0]},
        ),
    ],
)
def test_answers(client, route, body, answer):
    assert client.http(M + route, body) == (200, answer)


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        (":predict", b"", 400, "not JSON"),
        (":predict", b"[]", 400, "must be an object"),
        (":predict", b"[" * 10**5, 400, "nests past"),
        (":predict", b'{"inputs":' + b"[" * 33 + b"]" * 33 + b"}", 400, "nests past"),
        (":predict", b" " * 2**21, 413, "limit of 1 MB"),
        (":predict", {}, 400, "either 'instances' or 'inputs'"),
        (":predict", {"instances": []}, 400, "at least one"),
        (":predict", {"instances": [True]}, 400, "a boolean"),
        (":predict", {"instances": ["1"]}, 400, "takes float32, but has a string"),
        (":predict", {"instances": [[1], [1, 2]]}, 400, "unlike lengths"),
        (":predict", {"instances": [1, [1]]}, 400, "a list"),
        (":predict", {"instances": [{"z": 1}]}, 400, "takes the inputs ['x']"),
        (":predict", {"instances": [{"x": 1}, 2]}, 400, "Instance 1"),
        (":predict", {"signature_name": "any", "inputs": 256}, 400, "no uint8"),
        (":predict", {"signature_name": "any", "instances": [1]}, 400, "no rows"),
        (":predict", {"signature_name": "pick", "instances": [1.0]}, 400, "a fraction"),
        (":predict", {"signature_name": "pair", "instances": [1]}, 400, "by name"),
        (":predict", {"signature_name": "classify", "inputs": [{"b64": "?"}]}, 400, "decoded"),
        (":predict", {"signature_name": "none", "inputs": 1}, 400, "no signature 'none'"),
        (":classify", {"examples": [{}]}, 400, "must take the strings 'inputs'"),
        (":regress", {"signature_name": "regress", "examples": [{"x": 1}]}, 400, "float"),
        (":regress", {"signature_name": "regress", "examples": [{"x": [[1]]}]}, 400, "flat list"),
        (":regress", {"signature_name": "regress", "examples": []}, 400, "no examples"),
        (":predict", None, 400, "no route"),
        ("/versions/2", None, 404, "no version 2"),
        ("/versions/2:predict", {}, 404, "No version 2"),
        ("/labels/new:predict", {}, 400, "no label 'new'"),
        ("x:predict", {}, 404, "no model 'my modelx'"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_refusals(client, route, body, status, cause):
    found, answer = client.http(M + route, body)
    assert found == status
    assert cause in answer["error"]


def test_compressed_body_counts_unpacked(client):
    packed = {"Content-Encoding": "gzip"}
    assert client.http(f"{M}:predict", gzip.compress(b'{"inputs":[1]}'), **packed)[0] == 200
    for body, packing, cause in (
        (gzip.compress(b" " * 2**23), "gzip", "past the limit of 1 MB"),
        (gzip.compress(b'{"inputs":[1]}')[:-4], "GZIP", "not whole gzip"),
        (b"...", "br", "not 'br'"),
    ):
        status, answer = client.http(f"{M}:predict", body, **{"Content-Encoding": packing})
        assert (status, cause in answer["error"]) == (400, True)


def test_a_malformed_message_is_the_clients_fault():
    with pytest.raises(tf.errors.InvalidArgumentError, match="no whole message of this method"):
        messages.request(messages.PredictRequest, b"\xff\xff")


def test_a_malformed_request_is_not_logged(client, caplog):
    assert client.http(M, Authorization="Bearer secret\x01")[0] == 400
    assert not caplog.text


def test_status_and_metadata(client):
    row = {
        "version": "1",
        "state": "AVAILABLE",
        "status": {"error_code": "OK", "error_message": ""},
    }
    assert client.http(M) == (200, {"model_version_status": [row]})
    _, answer = client.http(f"{M}/metadata")
    assert answer["model_spec"] == {"name": "my model", "signature_name": "", "version": "1"}
    x = answer["metadata"]["signature_def"]["signature_def"]["serving_default"]["inputs"]["x"]
    assert x["dtype"] == "DT_FLOAT"
    assert x["tensor_shape"] == {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}
    assert client.grpc("GetModelStatus", model_spec=SPEC).model_version_status[0].state == 30
    answer = client.grpc("GetModelMetadata", model_spec=SPEC, metadata_field=["signature_def"])
    assert answer.metadata["signature_def"].Unpack(found := messages.SignatureDefMap())
    assert list(found.signature_def["pick"].inputs) == ["n"]
    assert client.grpc("GetModelMetadata", model_spec=SPEC) == "INVALID_ARGUMENT"


def test_grpc_predict(client):
    def predict(x, **more):
        return client.grpc("Predict", **{"model_spec": SPEC, "inputs": {"x": x}} | more)

    answer = predict(x := make_tensor_proto(np.float32([1, 2])))
    assert answer.outputs["y"].float_val == [2, 4]
    assert (answer.model_spec.version.value, answer.model_spec.signature_name) == (
        1,
        "serving_default",
    )
    inputs = {
        "n": make_tensor_proto(np.int64([1])),
        "text": make_tensor_proto(np.array([b"\xff"], object)),
    }
    spec = SPEC | {"signature_name": "pair", "version_label": "stable"}
    outputs = predict(x, model_spec=spec, inputs=inputs, output_filter=["text"]).outputs
    assert {name: make_ndarray(y).tolist() for name, y in outputs.items()} == {"text": [b"\xff"]}
    endless = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 2**28}]}, "float_val": [1]}
    assert (
        predict(endless) == predict(make_tensor_proto(np.ones(2**19, "f4"))) == "RESOURCE_EXHAUSTED"
    )
    assert predict(make_tensor_proto(np.ones(2))) == "INVALID_ARGUMENT"
    assert predict(x, output_filter=["z"]) == predict(x, model_spec={}) == "INVALID_ARGUMENT"
    assert predict(x, model_spec=SPEC | {"signature_name": "none"}) == "FAILED_PRECONDITION"
    assert predict(x, model_spec={"name": "other"}) == "NOT_FOUND"


def test_grpc_on_examples(client):
    example = tf.train.Example(features={"feature": {"x": {"float_list": {"value": [1.5]}}}})
    given = {"example_list_with_context": {"examples": [{}], "context": example}}
    specs = {name: SPEC | {"signature_name": name} for name in ("classify", "regress")}
    classified = client.grpc("Classify", model_spec=specs["classify"], input=given).result
    assert [(x.label, x.score) for x in classified.classifications[0].classes] == [
        ("c", 1.5),
        ("c", -1.5),
    ]
    regressed = client.grpc("Regress", model_spec=specs["regress"], input=given).result
    assert [x.value for x in regressed.regressions] == [3]
    tasks = [
        {"model_spec": spec, "method_name": f"tensorflow/serving/{name}"}
        for name, spec in specs.items()
    ]
    first, second = client.grpc("MultiInference", tasks=tasks, input=given).results
    assert (first.classification_result, second.regression_result) == (classified, regressed)


def at_once(call, items):
    with concurrent.futures.ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(call, items))


def test_batches_are_padded(client):
    assert client.predict(M, [0] * 5, "size") == [8] * 5
    assert client.predict(M, [0] * 9, "size") == [9] * 9
    found = at_once(lambda _: client.predict(M, [0], "size")[0], range(64))
    assert 8 in set(found) <= {4, 8}


def test_a_bad_request_fails_alone(client):
    numbers = [[0], [1, 2], [7], [2], ["x"], [1]] * 4
    wanted = [[10], [11, 12], 400, [12], 400, [11]] * 4
    assert at_once(lambda n: client.predict(M, n, "pick"), numbers) == wanted


def test_padding_never_reaches_a_variable(client):
    assert [client.predict(M, [0], "count") for _ in range(2)] == [[1], [2]]


def test_health_and_metrics(client):
    assert client.http("/healthz")[0] == client.http("/readyz")[0] == 200
    client.predict(M, [1])
    client.predict('unknown"model', [1])
    text = client.http("/monitoring/prometheus/metrics")[1]
    assert (
        'tailrace_requests_total{code="OK",model="my model",protocol="rest",tenant="default"}'
        in text
    )
    assert 'tailrace_version_available{model="my model",tenant="default",version="1"} 1' in text
    assert "unknown" not in text
