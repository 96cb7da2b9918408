"""Stand-ins for S3 and GCS on 127.0.0.1, each behind a proxy that counts requests and fails some.

Importing this keeps the clients from asking a cloud's metadata address who they are, and from
finding any real credentials. It has to come before the first use of s3:// or gs://.
"""

import contextlib
import functools
import http.client
import http.server
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request

for name in [n for n in os.environ if n.startswith(("AWS_", "S3_", "GOOGLE_", "GCS_", "FSSPEC_"))]:
    if not name.startswith("GCS_READ_CACHE"):
        del os.environ[name]
os.environ |= {
    "NO_GCE_CHECK": "true",
    "GCSFS_NO_TELEMETRY": "1",
    "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
    # Until a server has started, its client is aimed at a port where nothing can listen.
    "AWS_ENDPOINT_URL": "http://127.0.0.1:0",
    "STORAGE_EMULATOR_HOST": "http://127.0.0.1:0",
}

BUCKET = "bucket"
_SERVERS = {
    "s3": ("AWS_ENDPOINT_URL", "moto.server -H 127.0.0.1 -p"),
    "gs": ("STORAGE_EMULATOR_HOST", "gcp_storage_emulator start -M --host 127.0.0.1 --port"),
}


class _Forwarder(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def forward(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with proxy.lock:
            proxy.requests.append((self.command, self.path, self.headers.get("Range")))
            fault = proxy.fault(len(proxy.requests), self.command, self.path)
            proxy.active += 1
            proxy.most_active = max(proxy.most_active, proxy.active)
        try:
            status, headers, data = fault, {"Content-Length": "0"}, b""
            if not isinstance(fault, int):
                with contextlib.closing(http.client.HTTPConnection(*proxy.target)) as connection:
                    forwarded = {k: v for k, v in self.headers.items() if k.lower() != "expect"}
                    connection.request(self.command, self.path, body, forwarded)
                    answer = connection.getresponse()
                    status, headers, data = answer.status, answer.headers, answer.read()
        finally:
            with proxy.lock:
                proxy.active -= 1
        if fault == "lose":
            self.close_connection = True
            return
        self.send_response_only(status)
        for key, value in headers.items():
            if key.lower() not in ("connection", "transfer-encoding", "content-length"):
                self.send_header(key, value)
        is_head = self.command == "HEAD"
        self.send_header(
            "Content-Length", headers.get("Content-Length", 0) if is_head else len(data)
        )
        self.end_headers()
        self.close_connection = fault == "cut"
        self.wfile.write(data[: len(data) // 2] if fault == "cut" else data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def log_message(self, *arguments):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    """`fault(count, method, path)` may give a status to answer with, "lose" for no answer, or "cut"
    for half of one. A request whose answer is lost or cut has been carried out.
    """

    request_queue_size = 64

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target, self.lock, self.active = target, threading.Lock(), 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.requests, self.most_active, self.fault = [], 0, lambda *request: None

    def ranges(self):
        return [span for _, _, span in self.requests if span]


def one_in_five(count, method, path):
    """Every fifth request fails: by turns it is refused, and it is done but not answered."""
    return None if count % 5 else 503 if count % 10 else "lose"


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


def _wait_for(process, address):
    while process.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection(address):
            return
        time.sleep(0.05)
    raise RuntimeError(f"{process.args} ended with status {process.returncode}")


@contextlib.contextmanager
def store(scheme):
    """Start a server with a bucket, aim this process and its children at it, and give the proxy."""
    variable, command = _SERVERS[scheme]
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    words = [sys.executable, "-m", *command.split(), str(address[1])]
    with subprocess.Popen(words, **quiet) as process, serving(Proxy(address)) as proxy:
        try:
            _wait_for(process, address)
            request = functools.partial(
                urllib.request.Request, headers={"Content-Type": "application/json"}
            )
            urllib.request.urlopen(
                request(f"{proxy.url}/{BUCKET}", b"", method="PUT")
                if scheme == "s3"
                else request(
                    f"{proxy.url}/storage/v1/b?project=t", b'{"name": "%s"}' % BUCKET.encode()
                )
            ).close()
            os.environ[variable] = proxy.url
            yield proxy
        finally:
            process.kill()
