"""The files of settings, TLS, and the command."""

import concurrent.futures
import functools
import http.client
import shutil
import socket
import ssl
import subprocess
import sys

import grpc
import pytest

import tailrace as tf
import tailrace_serving as serving
from serving_support import PATIENCE, Client, eventually, ports
from tailrace._cli.app import main
from tailrace_sandbox import Limits
from tailrace_serving import Batching, Model, Tenant

HASH = serving.hash_key("key")
MODELS = """model_config_list {
  config { name: "a" base_path: "/a" model_platform: "tensorflow" }
  config { name: 'b', base_path: 's3://b', model_version_policy { specific { versions: [1, 2] } }
           version_labels { key: "stable" value: 1 } }  # A comment.
  config { name: "c" base_path: "/c" model_version_policy { all {} } }
}"""
TENANTS = f"""[tenants.alice]
keys = ["{HASH}"]
Memory-MB = 512
cpus = [0]
owns.x = "models/x"
owns.y = {{ path = "gs://y", latest = 2 }}

[tenants.bob]
queue_length = 3
given = ["alice/y", "a"]
"""


@pytest.fixture(params=["plain", "windows"])
def file(request, tmp_path):
    def write(text):
        data = text.encode()
        is_plain = request.param == "plain"
        (path := tmp_path / "config").write_bytes(
            data if is_plain else b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
        )
        return path

    return write


def test_files(file, tmp_path):
    a, *others = serving.read_models(file(MODELS))
    assert others == [Model("b", "s3://b", 1, (1, 2), {"stable": 1}), Model("c", "/c", None)]
    x, y = Model("x", f"{tmp_path}/models/x"), Model("y", "gs://y", 2)
    assert serving.read_tenants(file(TENANTS), [a]) == [
        Tenant("alice", [x, y], [HASH], Limits(512, cpus=[0])),
        Tenant("bob", [y, Model("a", "/a")], (), queue_length=3),
    ]
    text = """max_batch_size { value: 32 } batch_timeout_micros { value: 5000 }
        num_batch_threads { value: 8 } allowed_batch_sizes: 8 allowed_batch_sizes: 32"""
    assert serving.read_batching(file(text)) == Batching(32, (8, 32), 0.005)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (serving.read_models, "", "no model_config_list"),
        (serving.read_models, "model_config_list { konfig {} }", "1:.*konfig"),
        (serving.read_models, MODELS.replace('"c"', '"a"'), "distinct"),
        (serving.read_batching, "max_batch_size { value: 4 } allowed_batch_sizes: 3", "end in 4"),
        (serving.read_tenants, "[tenant.a]", "no setting 'tenant'"),
        (serving.read_tenants, "[tenants.a]\nrate = 1", "tenant 'a'.*no setting 'rate'"),
        (serving.read_tenants, "[tenants.a]\nkeys = ['tr_secret']", "list of hashes[^_]*$"),
        (serving.read_tenants, "[tenants.a]\nseconds = '5'", "seconds must be a positive number"),
        (serving.read_tenants, "[tenants.a]\ngiven = ['b/m']", "given names 'b/m'"),
        (serving.read_tenants, "[tenants.a]\nowns = ['m']", "owns must be a table"),
        (serving.read_tenants, "[tenants.a]\nkeys = ", "Invalid value"),
    ],
)
def test_faults_are_named(file, read, text, cause):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"config.*{cause}"):
        read(file(text))


def test_tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("It needs openssl, to make a certificate.")
    make = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run(
        ["openssl", *make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True
    )
    certificate, key = ((tmp_path / name).read_bytes() for name in ("cert", "key"))
    context = ssl.create_default_context(cadata=certificate.decode())
    connect = functools.partial(http.client.HTTPSConnection, context=context)
    tls = serving.Tls(certificate, key, client_ca=certificate)
    with serving.Server([Tenant()], rest_port=0, grpc_port=0, tls=tls) as server:
        client, spec = Client(server, connect=connect), {"model_spec": {"name": "m"}}
        for stranger in client, Client(server):
            with pytest.raises((OSError, http.client.HTTPException)):
                stranger.http("/healthz")
        assert (
            client.grpc("GetModelStatus", grpc.ssl_channel_credentials(certificate))
            == "UNAVAILABLE"
        )
        context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
        assert client.http("/healthz")[0] == 200
        known = grpc.ssl_channel_credentials(certificate, key, certificate)
        assert client.grpc("GetModelStatus", known, **spec) == "NOT_FOUND"
    with pytest.raises(tf.errors.InvalidArgumentError, match="PEM"):
        serving.Server([], rest_port=0, grpc_port=0, tls=serving.Tls(key, certificate))


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for given in {"rest_port": port, "grpc_port": 0}, {"rest_port": 0, "grpc_port": port}:
            with pytest.raises(tf.errors.UnavailableError, match=f"{port}.*in use"):
                serving.Server([], **given)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_the_command_finishes_its_requests_on_sigterm(models, tmp_path):
    (batching := tmp_path / "batching").write_text("batch_timeout_micros { value: 2000000 }")
    (config := tmp_path / "models").write_text("model_config_list {}")
    flags = [
        *(f"--model_config_file={config}", "--model-config-file-poll-wait-seconds", "0.05"),
        *(f"--port={(grpc_port := free_port())}", f"--rest_api_port={(port := free_port())}"),
        *("--enable_batching=true", f"--batching_parameters_file={batching}"),
        "--tensorflow_intra_op_parallelism=2",
        *("--rest-api-num-threads", "4", "--enable_profiler"),
    ]
    command = [sys.executable, "-m", "tailrace", "serve", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith(f"REST: http://127.0.0.1:{port}/")
            client = Client(ports(port, grpc_port))
            assert client.http("/readyz")[0] == 503
            config.write_text(
                f"model_config_list {{ config {{ name: 'm' base_path: '{models[2]}' }} }}"
            )
            eventually(lambda: client.http("/readyz")[0] == 200)
            config.write_text("no longer valid")
            with concurrent.futures.ThreadPoolExecutor() as pool:
                answer = pool.submit(client.predict, "m", [4])
                eventually(lambda: 'queued{tenant="default"} 1' in client.http("/metrics")[1])
                process.terminate()
                assert answer.result() == [8]
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("", 2, "give the MODEL"),
        ("m --batching_parameters_file f", 2, "--enable_batching"),
        ("m --port 0 --rest_api_port PORT", 1, "m"),
        ("--new_key", 0, "hash: sha256:"),
    ],
)
def test_the_command_explains(words, code, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as end:
        main(["serve", *words.replace("PORT", str(free_port())).split()])
    assert end.value.code == code
    assert cause in "".join(capsys.readouterr())
