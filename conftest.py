"""Fixtures for the tests of every package that reads or writes an object store."""

import contextlib
import functools
import os
import types

import pytest

import stores

os.environ["TAILRACE_CACHE_DIR"] = "off"  # No test reads or fills the user's own.


@pytest.fixture(scope="session")
def start_store():
    """Gives a scheme's proxy. Its server starts when it is first asked for."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda scheme: stack.enter_context(stores.store(scheme)))


@pytest.fixture(params=["s3", "gs"])
def bucket(request, start_store):
    """`root`, an unused prefix in a store, and the `proxy` that its requests go through."""
    proxy = start_store(request.param)
    proxy.reset()
    root = f"{request.param}://{stores.BUCKET}/{os.urandom(4).hex()}"
    yield types.SimpleNamespace(root=root, proxy=proxy, scheme=request.param)
    proxy.reset()
