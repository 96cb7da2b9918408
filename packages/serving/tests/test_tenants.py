"""Keys, quotas, and what one tenant's trouble does to another."""

import concurrent.futures
import dataclasses
import json
import os
import signal
import socket

import numpy as np
import pytest

from serving_support import Client, eventually, worker_of
from tailrace_formats import make_tensor_proto
from tailrace_sandbox import Limits
from tailrace_serving import Batching, Model, Server, Tenant, hash_key


@pytest.fixture(scope="module")
def tenants(models):
    shared, limits = Model("shared", models[2]), Limits(memory_mb=700, seconds=12)
    return [
        Tenant("alice", [shared], [hash_key("a"), hash_key("a2")], limits),
        Tenant("bob", [shared, Model("secret", models[3])], [hash_key("b")]),
        Tenant("carol", keys=[hash_key("c")], requests_per_second=0.001),
        Tenant("operator", keys=[hash_key("o")], sees_all_metrics=True),
    ]


@pytest.fixture(scope="module")
def server(tenants):
    batching = Batching(4, seconds=0.05)
    with Server(tenants, rest_port=0, grpc_port=0, batching=batching, rest_seconds=90) as server:
        server.wait_until_loaded()
        yield server


def test_a_key_is_needed(server):
    for client in Client(server), Client(server, "wrong"), Client(server, hash_key("a")):
        assert client.predict("shared", [1]) == client.http("/metrics")[0] == 401
        assert client.grpc("GetModelStatus", model_spec={"name": "shared"}) == "UNAUTHENTICATED"
        assert client.http("/readyz")[0] == 200
    assert Client(server).http("shared", **{"X-API-Key": "a2"})[0] == 200
    assert Client(server, "a").grpc("GetModelStatus", model_spec={"name": "shared"}).ByteSize()


@pytest.mark.parametrize("route", ["", "/metadata", ":predict", "/versions/1", "/labels/x"])
def test_anothers_model_does_not_exist(server, route):
    body = {"instances": [1]} if route == ":predict" else None
    hidden, absent = (Client(server, "a").http(name + route, body) for name in ("secret", "absent"))
    assert hidden == (404, {"error": absent[1]["error"].replace("absent", "secret")})
    assert Client(server, "b").predict("secret", [1]) == [3]


def test_metrics_are_each_tenants_own(server):
    assert "bob" not in Client(server, "a").http("/metrics")[1]
    assert 'model="secret",tenant="bob"' in Client(server, "o").http("/metrics")[1]


def test_a_shared_model_has_no_shared_state(server):
    bob = Client(server, "b")
    [before] = bob.predict("shared", [0], "count")
    Client(server, "a").predict("shared", [0], "count")
    assert bob.predict("shared", [0], "count") == [before + 1]


def test_rate(server):
    assert [Client(server, "c").http("m")[0] for _ in range(3)] == [404, 429, 429]
    assert Client(server, "c").grpc("GetModelStatus") == "RESOURCE_EXHAUSTED"


def posted(server, key, body):
    """A connection that has sent a request, and reads nothing."""
    (connection := socket.socket()).setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", server.rest_port))
    head = f"Host: x\r\nX-Api-Key: {key}\r\nContent-Length: {len(text := json.dumps(body))}"
    connection.sendall(f"POST /v1/models/shared:predict HTTP/1.1\r\n{head}\r\n\r\n{text}".encode())
    return connection


def test_an_answer_counts_until_it_is_read(server):
    bob, account, size = Client(server, "b"), server._accounts.by_name["bob"], 2**23
    body = {"signature_name": "pair", "inputs": {"n": [1], "text": ["a" * size]}}
    with posted(server, "b", body):
        eventually(lambda: account._queued_bytes > 3 * size)
    x = make_tensor_proto(np.ones(50000, np.float32))
    answer = bob.grpc("Predict", model_spec={"name": "shared"}, inputs={"x": x})
    assert list(answer.outputs["y"].float_val) == bob.predict("shared", [1] * 50000) == [2] * 50000
    eventually(lambda: (account.queued, account._queued_bytes) == (0, 0))


def test_trouble_stays_with_its_tenant(server, tenants):
    alice, bob = Client(server, "a"), Client(server, "b")
    worker, account = worker_of(server, "shared", "alice"), server._accounts.by_name["alice"]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        looping = pool.submit(alice.predict, "shared", [-1], "spin")
        eventually(lambda: account.queued)
        server.update([dataclasses.replace(tenants[0], queue_length=1), *tenants[1:]])
        assert (alice.predict("shared", [1]), bob.predict("shared", [1])) == (429, [2])
        assert 'queued{tenant="alice"} 1.0' in alice.http("/metrics")[1]
        server.update(tenants)
        eventually(lambda: not worker._jobs)
        with posted(server, "a", {}):
            eventually(lambda: len(worker._jobs) == 1)
            with posted(server, "a", {}):
                eventually(lambda: len(worker._jobs) == 2)
            eventually(lambda: len(worker._jobs) == 1)  # What is abandoned leaves the queue.
        os.kill(worker.pid, signal.SIGKILL)
        assert looping.result() in (409, 504)
        eventually(lambda: worker.pid and not worker.failure)
        mixed = [pool.submit(alice.predict, "shared", [n], "hog") for n in (3, 10**9, 4)]
        while not all(call.done() for call in mixed):
            assert bob.predict("shared", [1]) == [2]
    assert [call.result() for call in mixed] == [[4], 429, [10]]
    assert (
        'tailrace_worker_restarts_total{model="shared",tenant="alice"}' in alice.http("/metrics")[1]
    )


def test_a_key_can_be_revoked(server, tenants):
    server.update([dataclasses.replace(tenants[0], keys=[hash_key("a2")]), *tenants[1:]])
    assert [Client(server, key).http("shared")[0] for key in ("a", "a2")] == [401, 200]
    server.update(tenants)
    for wrong in ([*tenants, Tenant("open")], [*tenants, Tenant("twin", keys=[hash_key("a")])]):
        with pytest.raises(ValueError, match="key"):
            server.update(wrong)
    assert Client(server, "a").http("shared")[0] == 200
