"""`Visit`: one request on its way, from its key to its entry in the metrics."""

from __future__ import annotations

import time
from typing import Self

from tailrace_base import errors
from tailrace_serving._models.accounts import Account, Accounts

CODES = """OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS
    PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED
    INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED""".split()  # noqa: SIM905

LARGE = 1 << 16  # An answer of more bytes counts against its tenant's queue until it is sent.


class Visit:
    """A block within which a request is answered. Set `model` to the name that it asks for."""

    def __init__(self, accounts: Accounts, protocol: str) -> None:
        self._accounts, self._protocol, self._since = accounts, protocol, time.perf_counter()
        self._account: Account | None = None
        self._size: int | None = None
        self.model = ""

    def __enter__(self) -> Self:
        return self

    def admit(self, authorization: str | None, api_key: str | None, queues: bool = True) -> Account:
        """The caller's account, if they have a key and are within their quotas."""
        self._account = self._accounts.authenticate(authorization, api_key)
        self._account.admit(queues)
        self._size = 0 if queues else None
        return self._account

    def received(self, size: int) -> int:
        """Count more bytes against the caller's queue, and give the size so far."""
        assert self._account is not None
        assert self._size is not None
        self._account.grow(size)
        self._size += size
        return self._size

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        account, code = self._account, getattr(error, "error_code", errors.CANCELLED * bool(error))
        if account and self._size is not None:
            account.release(self._size)
        tenant = account.name if account else ""
        model = self.model if account and self.model in account.models else ""
        seconds = time.perf_counter() - self._since
        self._accounts.metrics.answered(tenant, model, self._protocol, CODES[code], seconds)
