"""Small models, and clients for a server on 127.0.0.1."""

import http.client
import json
import time
import types

import grpc
import pytest

import tailrace as tf
from tailrace_sandbox import protections
from tailrace_serving import _messages as messages

PATIENCE = 90  # Seconds, which only a failing test waits for.
_RESPONSES = {"Classify": "Classification", "Regress": "Regression"}


def require_sandbox():
    for name, in_force, detail in protections()[:4]:
        if not in_force:
            pytest.skip(f"{name}: {detail}")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def save_model(folder, slope=2.0):
    model, spec = tf.Module(), tf.TensorSpec
    model.slope, model.calls = tf.Variable(slope), tf.Variable(0)
    floats, ints, texts = spec([None], tf.float32), spec([None], tf.int64), spec([None], tf.string)

    def feature(inputs):
        return tf.io.parse_example(inputs, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"]

    def classify(inputs):
        x = feature(inputs)
        return {"classes": tf.fill([len(x), 2], "c"), "scores": tf.concat([x, -x], 1)}

    def spin(n):
        """Endless for a negative number."""
        return {
            "n": n + tf.while_loop(lambda i: i < 0, lambda i: [i // 2], [tf.reduce_min(n)])[0] * 0
        }

    functions = {
        "serving_default": (lambda x: {"y": x * model.slope}, floats),
        "pair": (lambda n, text: {"n": -n, "text": text, "raw_bytes": text}, ints, texts),
        "any": (lambda x: {"x": x, "total": tf.reduce_sum(x)}, spec(None, tf.uint8)),
        "size": (lambda x: {"rows": tf.fill(tf.shape(x), tf.size(x))}, floats),
        "pick": (lambda n: {"y": tf.gather([10, 11, 12], n)}, ints),
        "count": (lambda n: {"n": n * 0 + tf.cast(model.calls.assign_add(len(n)), tf.int64)}, ints),
        "classify": (classify, texts),
        "regress": (lambda inputs: {"outputs": feature(inputs) * model.slope}, texts),
        "spin": (spin, ints),
        "hog": (lambda n: {"y": tf.reduce_sum(tf.cumsum(tf.range(n[0])))[None]}, ints),
    }
    signatures = {name: tf.function(f, specs) for name, (f, *specs) in functions.items()}
    tf.saved_model.save(model, str(folder), signatures)
    return folder


class Client:
    """Each call makes a new connection, so that threads can share it."""

    def __init__(self, server, key=None, connect=http.client.HTTPConnection):
        self._server, self._connect = server, connect
        self._headers = {"authorization": f"Bearer {key}"} if key else {}

    def http(self, path, body=None, **headers):
        """The status and the parsed body. A path without a slash is under /v1/models/."""
        connection = self._connect("127.0.0.1", self._server.rest_port, timeout=PATIENCE)
        try:
            path = path if path.startswith("/") else f"/v1/models/{path}"
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(
                "GET" if body is None else "POST", path, data, self._headers | headers
            )
            text = (response := connection.getresponse()).read()
            is_json = response.getheader("Content-Type") == "application/json"
            return response.status, json.loads(text) if is_json else text.decode()
        finally:
            connection.close()

    def predict(self, model, instances, signature=""):
        status, body = self.http(
            f"{model}:predict", {"signature_name": signature, "instances": instances}
        )
        return body["predictions"] if status == 200 else status

    def states(self, model):
        rows = self.http(model)[1].get("model_version_status", ())
        return {int(row["version"]): (row["state"], row["status"]["error_code"]) for row in rows}

    def grpc(self, method, credentials=None, **fields):
        """The response, or the name of the error's code."""
        name, service = (
            _RESPONSES.get(method, method),
            "Model" if "Status" in method else "Prediction",
        )
        address, options = f"127.0.0.1:{self._server.grpc_port}", [("grpc.enable_http_proxy", 0)]
        with (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        ) as channel:
            call = channel.unary_unary(f"/tensorflow.serving.{service}Service/{method}")
            request = getattr(messages, f"{name}Request")(**fields).SerializeToString()
            try:
                answer = call(request, PATIENCE, tuple(self._headers.items()))
            except grpc.RpcError as error:
                return error.code().name
        return getattr(messages, f"{name}Response").FromString(answer)


def ports(rest_port, grpc_port=None):
    return types.SimpleNamespace(rest_port=rest_port, grpc_port=grpc_port)


def worker_of(server, model, tenant="default"):
    return server._accounts.by_name[tenant].models[model].worker(None)
