"""`Server`: the listeners, on a thread of their own, and the tenants behind them."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Coroutine, Sequence
from typing import Any, Self, TypeVar

from tailrace_base.errors import NotFoundError
from tailrace_serving._config import Batching, Tenant, Tls

_T = TypeVar("_T")


class Server:
    """It listens at once, and loads the models meanwhile. A port is None for none, or 0 for any.

    Args:
        poll_seconds: how often each model's folder is read. With 0, only once.
        max_request_mb: the size of a request's body.
        rest_seconds: how long a REST request may take. A gRPC client sets its own deadline.
        grace_seconds: how long `close` waits for the requests under way.
        warms: whether the requests that a model brings in `assets.extra` are run.
        without: the layers that the sandboxes do without, as for a `Sandbox`.
    """

    def __init__(
        self,
        tenants: Sequence[Tenant],
        *,
        host: str = "127.0.0.1",
        rest_port: int | None = 8501,
        grpc_port: int | None = 8500,
        batching: Batching | None = None,
        tls: Tls | None = None,
        poll_seconds: float = 1,
        max_request_mb: float = 64,
        rest_seconds: float = 30,
        grace_seconds: float = 30,
        warms: bool = True,
        without: Sequence[str] = (),
    ) -> None:
        # A worker imports this package too, and needs none of the servers' libraries.
        import uvloop

        from tailrace_serving._front.listeners import Listeners
        from tailrace_serving._models.accounts import Accounts, Settings

        if not (0 < max_request_mb < 2048 and rest_seconds > 0):
            raise ValueError("A request needs a size from 0 to 2048 MB, and a positive time.")
        if not poll_seconds < threading.TIMEOUT_MAX:
            raise ValueError(f"Folders cannot be read every {poll_seconds} s. For once, give 0.")
        settings = Settings(batching, poll_seconds, int(max_request_mb * 2**20), warms, without)
        self._accounts, self._lock = Accounts(settings), threading.Lock()
        self._listeners = Listeners(self._accounts, host, tls, grace_seconds)
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(
            None, self._loop.run_forever, "tailrace-serving", daemon=True
        )
        self._thread.start()
        self.rest_port = self.grpc_port = None
        try:
            self.update(tenants)
            if rest_port is not None:
                self.rest_port = self._await(self._listeners.open_rest(rest_port, rest_seconds))
            if grpc_port is not None:
                self.grpc_port = self._await(self._listeners.open_grpc(grpc_port))
        except BaseException:
            self.close()
            raise

    def _await(self, coroutine: Coroutine[Any, Any, _T]) -> _T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def update(self, tenants: Sequence[Tenant]) -> None:
        """Serve these from now on. A model whose name and path stay the same keeps its workers."""
        with self._lock:
            if not self._accounts.is_draining:
                self._accounts.update(list(tenants))

    def wait_until_loaded(self) -> None:
        """Wait for each model's first try. If none can be served, raise the first one's error."""
        models = self._accounts.all_versions()
        for versions in models:
            versions.is_tried.wait()
        if not any(versions.serving for versions in models):
            found = (x for v in models for x in (v.error, *(e for _, e in v.statuses().values())))
            raise next(filter(None, found), NotFoundError("The server has no models."))

    def close(self) -> None:
        """Stop listening, answer the requests under way, and end the workers."""
        with self._lock:
            if self._accounts.is_draining:
                return
            self._accounts.is_draining = True
            try:
                self._await(self._listeners.close())
            finally:  # A second Ctrl-C cuts only the wait short.
                self._accounts.close()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
