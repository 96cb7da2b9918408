"""TF Serving's own client, and curl, get TensorFlow's recorded answers from the corpus's models."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import (
    classification_pb2,
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
    regression_pb2,
)

from tailrace_serving import Batching, Model, Server, Tenant

CORPUS = Path(__file__).parents[5] / "shared/conformance"
if not CORPUS.exists():
    pytest.skip("The corpus is not beside the repository.", allow_module_level=True)
sys.path.insert(0, str(CORPUS))
sys.dont_write_bytecode = True
from score_models import difference, read_tensor  # noqa: E402

CASES = {
    path.parent.name: json.loads(path.read_text()) for path in CORPUS.glob("models/*/case.json")
}
SERVABLE = sorted(
    name
    for name, case in CASES.items()
    if case["kind"] == "saved_model" and all("signature" in call for call in case["calls"])
)


def serve(name, **settings):
    case = CASES[name]
    model = Model("m", CORPUS / "models" / name / "model" / case["path"], tags=case.get("tags"))
    server = Server([Tenant(models=[model])], rest_port=0, grpc_port=0, **settings)
    server.wait_until_loaded()
    return server


def channel(server):
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
    return grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}", options)


def curl(server, route, body):
    url = f"http://127.0.0.1:{server.rest_port}/v1/models/m{route}"
    command = ["curl", "--silent", "--noproxy", "*", "--data-binary", "@-", url]
    text = json.dumps(body, default=lambda data: {"b64": base64.b64encode(data).decode()})
    answer = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    return json.loads(answer, object_hook=lambda x: base64.b64decode(x["b64"]) if "b64" in x else x)


def by_grpc(server, call, inputs, wanted):
    request = predict_pb2.PredictRequest(
        model_spec={"name": "m", "signature_name": call["signature"]}
    )
    for name, array in inputs.items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(array, call["inputs"][name]["dtype"]))
    with channel(server) as opened:
        outputs = prediction_service_pb2_grpc.PredictionServiceStub(opened).Predict(request).outputs
    return {name: tf.make_ndarray(tensor) for name, tensor in outputs.items()}


def by_curl(server, call, inputs, wanted):
    body = {
        "signature_name": call["signature"],
        "inputs": {k: x.tolist() for k, x in inputs.items()},
    }
    answer = curl(server, ":predict", body)
    assert "outputs" in answer, answer
    found = (
        answer["outputs"]
        if isinstance(answer["outputs"], dict)
        else dict.fromkeys(wanted, answer["outputs"])
    )
    encoded = np.frompyfunc(lambda x: x.encode() if isinstance(x, str) else x, 1, 1)
    arrays = {
        name: np.array(encoded(np.array(found[name], object)), x.dtype)
        for name, x in wanted.items()
    }
    return {name: x if x.size else x.reshape(wanted[name].shape) for name, x in arrays.items()}


@pytest.mark.parametrize("ask", [by_grpc, by_curl])
@pytest.mark.parametrize("name", SERVABLE)
def test_predict(name, ask):
    data, calls = np.load(CORPUS / "models" / name / "data.npz"), CASES[name]["calls"]
    with serve(name) as server:
        for call in (call for call in calls if "outputs" in call):
            inputs, wanted = (
                {key: read_tensor(data, spec) for key, spec in call[side].items()}
                for side in ("inputs", "outputs")
            )
            arrays = [*inputs.values(), *wanted.values()]
            if ask is by_curl and any(x.dtype.kind == "c" for x in arrays):
                continue  # JSON has no complex numbers.
            if ask is by_curl and any(0 in x.shape[:-1] for x in inputs.values()):
                continue  # Nor can it tell the shape of what has no rows.
            found = ask(server, call, inputs, wanted)
            for key, spec in call["outputs"].items():
                assert not difference(found[key], wanted[key], spec), (call["signature"], key)


def test_examples_status_and_metadata():
    """The model is y = x / 2 + 2."""
    examples = [{"features": {"feature": {"x": {"float_list": {"value": [x]}}}}} for x in (1, 4)]
    given, rows = {"example_list": {"examples": examples}}, [{"x": 1.0}, {"x": 4.0}]
    with serve("half_plus_two_tf1", batching=Batching()) as server, channel(server) as opened:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(opened)
        spec = {"name": "m", "signature_name": "regress_x_to_y"}
        answer = stub.Regress(regression_pb2.RegressionRequest(model_spec=spec, input=given))
        assert [x.value for x in answer.result.regressions] == [2.5, 4]
        assert curl(server, ":regress", spec | {"examples": rows}) == {"results": [2.5, 4]}
        spec["signature_name"] = "classify_x_to_y"
        answer = stub.Classify(
            classification_pb2.ClassificationRequest(model_spec=spec, input=given)
        )
        assert [x.classes[0].score for x in answer.result.classifications] == [2.5, 4]
        answer = curl(server, ":classify", spec | {"examples": rows})
        assert answer == {"results": [[["", 2.5]], [["", 4]]]}
        request = get_model_metadata_pb2.GetModelMetadataRequest(
            model_spec=spec, metadata_field=["signature_def"]
        )
        found = get_model_metadata_pb2.SignatureDefMap()
        assert stub.GetModelMetadata(request).metadata["signature_def"].Unpack(found)
        assert found.signature_def["regress_x_to_y"].method_name == "tensorflow/serving/regress"
        request = get_model_status_pb2.GetModelStatusRequest(model_spec=spec)
        [status] = (
            model_service_pb2_grpc.ModelServiceStub(opened)
            .GetModelStatus(request)
            .model_version_status
        )
        assert (status.version, status.state) == (1, status.AVAILABLE)
