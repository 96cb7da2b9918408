"""TF Serving's protocols, with each tenant's models in sandboxes of their own."""

from tailrace_serving._config import Batching, Model, Tenant, Tls, hash_key, new_key
from tailrace_serving._files import read_batching, read_models, read_tenants, read_tls
from tailrace_serving._server import Server

__all__ = [
    "Batching",
    "Model",
    "Server",
    "Tenant",
    "Tls",
    "hash_key",
    "new_key",
    "read_batching",
    "read_models",
    "read_tenants",
    "read_tls",
]
