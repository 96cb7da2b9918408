import pytest

import tailrace as tf
from tailrace_sandbox import protections


@pytest.fixture(scope="session")
def confinable():
    for name, in_force, detail in protections()[:4]:
        if not in_force:
            pytest.skip(f"{name}: {detail}")


@pytest.fixture
def quick(confinable, monkeypatch):
    """Workers that do not load JAX."""
    monkeypatch.setenv("TAILRACE_COMPILE", "never")


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Saves functions as signatures. Each is given with the specs of its inputs."""

    def save(*tracked, **signatures):
        module = tf.Module()
        module.tracked = list(tracked)
        traces = {
            name: tf.function(function, autograph=False).get_concrete_function(*specs)
            for name, (function, *specs) in signatures.items()
        }
        tf.saved_model.save(module, folder := tmp_path_factory.mktemp("model"), traces)
        return folder

    return save
