"""Opening and closing the ports."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import socket
import ssl
import tempfile
from pathlib import Path

os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # Or it logs each worker that is started.

import grpc
from aiohttp import web
from aiohttp.http import HttpProcessingError

from tailrace_base.errors import InvalidArgumentError, UnavailableError
from tailrace_serving._config import Tls
from tailrace_serving._front import rest, rpc
from tailrace_serving._models.accounts import Accounts

_BACKLOG = 1024
# A malformed request is told so. Logged, it would cost a traceback, and might show a key.
_http_log = logging.getLogger(__name__)
_http_log.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)


def _context(tls: Tls) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        with tempfile.TemporaryDirectory() as folder:  # Python reads a key only from a file.
            (certificate := Path(folder, "certificate")).write_bytes(tls.certificate)
            (key := Path(folder, "key")).write_bytes(tls.key)
            context.load_cert_chain(certificate, key, password=b"")
        if tls.client_ca is not None:
            context.load_verify_locations(cadata=tls.client_ca.decode("utf-8-sig"))
            context.verify_mode = ssl.CERT_REQUIRED
    except (ssl.SSLError, ValueError) as error:
        raise InvalidArgumentError(
            f"TLS needs PEM certificates, and the server's own key without a password: {error}"
        ) from None
    return context


class Listeners:
    """Closing them lets the requests under way finish, for up to `grace` seconds."""

    def __init__(self, accounts: Accounts, host: str, tls: Tls | None, grace: float) -> None:
        self._accounts, self._host, self._tls, self._grace = accounts, host, tls, grace
        self._context = _context(tls) if tls else None
        self._http: web.ServerRunner | None = None
        self._grpc: grpc.aio.Server | None = None

    def _address(self, port: int) -> str:
        return f"[{self._host}]:{port}" if ":" in self._host else f"{self._host}:{port}"

    def _bound(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:
            return socket.create_server((self._host, port), family=family)
        except (OSError, OverflowError) as error:
            raise UnavailableError(f"Cannot listen on {self._address(port)}: {error}") from None

    async def open_rest(self, port: int, seconds: float) -> int:
        """Listen for HTTP, and give the port."""
        bound, routes = self._bound(port), rest.Routes(self._accounts, seconds)
        server = web.Server(
            routes,
            logger=_http_log,
            access_log=None,
            handler_cancellation=True,
            auto_decompress=False,  # Workers do it, so that it holds up no other tenant.
        )
        self._http = web.ServerRunner(server, shutdown_timeout=self._grace)
        await self._http.setup()
        await web.SockSite(self._http, bound, ssl_context=self._context, backlog=_BACKLOG).start()
        return bound.getsockname()[1]

    async def open_grpc(self, port: int) -> int:
        """Listen for gRPC, and give the port."""
        self._bound(port).close()  # gRPC itself does not say why it cannot.
        most = self._accounts.settings.max_bytes
        options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", most)]
        self._grpc = server = grpc.aio.server(
            handlers=rpc.handlers(self._accounts), options=options
        )
        if tls := self._tls:
            pair, is_mutual = (tls.key, tls.certificate), tls.client_ca is not None
            credentials = grpc.ssl_server_credentials([pair], tls.client_ca, is_mutual)
            port = server.add_secure_port(self._address(port), credentials)
        else:
            port = server.add_insecure_port(self._address(port))
        await server.start()
        return port

    async def close(self) -> None:
        """Take no more connections, and wait for the answers that are owed."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._grace + 1), asyncio.TaskGroup() as group:
                if self._http:
                    group.create_task(self._http.cleanup())
                if self._grpc:
                    group.create_task(self._grpc.stop(self._grace))
