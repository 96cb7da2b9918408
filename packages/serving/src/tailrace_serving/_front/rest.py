"""The HTTP listener: TF Serving's routes, and those for health and metrics."""

from __future__ import annotations

import asyncio
import json
import re
import urllib.parse
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from google.protobuf import json_format

from tailrace_base import errors
from tailrace_serving import _messages as messages
from tailrace_serving._front.visits import LARGE, Visit
from tailrace_serving._models import metrics
from tailrace_serving._models.accounts import Account, Accounts, Target

_ROUTE = re.compile(
    r"/v1/models/([^/:]+)(?:/versions/([0-9]{1,18})|/labels/([^/:]+))?"
    r"(?::(classify|regress|predict)|/(metadata))?",
    re.IGNORECASE | re.ASCII,
)
_METRICS = ("/metrics", "/monitoring/prometheus/metrics")
_PACKINGS = ("gzip", "identity")
_HEADERS = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff"}
_STATUSES = {
    **dict.fromkeys(
        [errors.INVALID_ARGUMENT, errors.FAILED_PRECONDITION, errors.OUT_OF_RANGE], 400
    ),
    errors.UNAUTHENTICATED: 401,
    errors.PERMISSION_DENIED: 403,
    errors.NOT_FOUND: 404,
    **dict.fromkeys([errors.ALREADY_EXISTS, errors.ABORTED], 409),
    errors.RESOURCE_EXHAUSTED: 429,
    errors.CANCELLED: 499,
    errors.UNIMPLEMENTED: 501,
    errors.UNAVAILABLE: 503,
    errors.DEADLINE_EXCEEDED: 504,
}
_HINTS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


class _TooLarge(errors.ResourceExhaustedError):
    """Unlike a full queue, it is no use to try this again."""


def _json(value: Any, status: int = 200) -> web.Response:
    headers = _HEADERS | _HINTS.get(status, {})
    return web.Response(body=json.dumps(value).encode(), status=status, headers=headers)


class Routes:
    """The handler of every request. One may take `seconds`, from its headers to its answer."""

    def __init__(self, accounts: Accounts, seconds: float) -> None:
        self._accounts, self._seconds = accounts, seconds

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        path = request.raw_path.partition("?")[0]
        if request.method in ("GET", "HEAD") and path in ("/healthz", "/readyz"):
            is_well = path == "/healthz" or self._accounts.is_ready()
            return _json({"status": "ok" if is_well else "not ready"}, 200 if is_well else 503)
        try:
            with Visit(self._accounts, "rest") as visit:
                get, is_scrape = request.headers.get, path in _METRICS and request.method == "GET"
                account = visit.admit(get("Authorization"), get("X-Api-Key"), not is_scrape)
                if is_scrape:
                    return self._metrics(account)
                body = await self._answer(request, path, visit, account)
                response = web.Response(body=body, headers=_HEADERS)
                if len(body) > LARGE:
                    visit.received(len(body))
                    await self._send(request, response)
                return response
        except errors.OpError as error:
            status = 413 if type(error) is _TooLarge else _STATUSES.get(error.error_code, 500)
            return _json({"error": error.message}, status)

    async def _send(self, request: web.BaseRequest, response: web.Response) -> None:
        """A client that does not read it in time loses its connection."""
        try:
            async with asyncio.timeout(self._seconds):
                await response.prepare(request)
                await response.write_eof()
        except (TimeoutError, ConnectionError):
            if request.transport:
                request.transport.abort()
            raise errors.CancelledError("The answer was not read.") from None

    def _metrics(self, account: Account) -> web.Response:
        text = self._accounts.metrics.text(
            None if account.tenant.sees_all_metrics else account.name
        )
        return web.Response(body=text, headers={"Content-Type": metrics.CONTENT_TYPE})

    async def _answer(
        self, request: web.BaseRequest, path: str, visit: Visit, account: Account
    ) -> bytes:
        if not (route := _ROUTE.fullmatch(path)) or request.method != (
            "POST" if route[4] else "GET"
        ):
            raise errors.InvalidArgumentError(
                f"There is no route {request.method} {path:.200}. Try GET /v1/models/NAME, "
                "GET /v1/models/NAME/metadata or POST /v1/models/NAME:predict."
            )
        name, version, label, method, is_metadata = route.groups()
        visit.model = urllib.parse.unquote(name)
        number = int(version) if version else None
        target = Target(visit.model, number, label and urllib.parse.unquote(label))
        if is_metadata:
            return account.worker(target).metadata[0]
        if not method:
            status = messages.GetModelStatusResponse(**account.status(target))
            return json_format.MessageToJson(
                status, True, always_print_fields_with_no_presence=True
            ).encode()
        account.versions(target.name)
        try:
            async with asyncio.timeout(self._seconds):
                return await account.submit(
                    target, method.lower(), await self._body(request, visit)
                )
        except TimeoutError:
            message = f"The request took more than the limit of {self._seconds:g} s."
            raise errors.DeadlineExceededError(message) from None

    async def _body(self, request: web.BaseRequest, visit: Visit) -> bytes:
        if (
            packing := request.headers.get("Content-Encoding")
        ) and packing.lower() not in _PACKINGS:
            raise errors.InvalidArgumentError(f"A body may be in gzip, but not {packing!r:.50}.")
        most, parts = self._accounts.settings.max_bytes, []
        size = request.content_length or 0
        if size <= most and request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            while size <= most and (part := await request.content.readany()):
                size = visit.received(len(part))
                parts.append(part)
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError) as error:
            raise errors.InvalidArgumentError(f"The body cannot be read: {error!s:.200}") from None
        if size > most:
            raise _TooLarge(f"The body is past the limit of {most / 2**20:g} MB.")
        return b"".join(parts)
