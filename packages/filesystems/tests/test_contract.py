"""The contract, on every kind of filesystem."""

import os

import pytest

import plugin_builds
from tailrace_filesystems import gfile, register_filesystem_plugin

pytest.register_assert_rewrite("tailrace_filesystems.testing")

from tailrace_filesystems import testing  # noqa: E402


class TestLocal(testing.Contract):
    @pytest.fixture(params=["", "file://"])
    def root(self, request, tmp_path):
        return f"{request.param}{tmp_path}"


class TestRam(testing.Contract):
    makes_parents = True

    @pytest.fixture
    def root(self):
        gfile.mkdir(root := f"ram://{os.urandom(4).hex()}")
        yield root
        gfile.rmtree(root)


class TestPlugin(testing.Contract):
    @pytest.fixture(scope="class")
    @staticmethod
    def plugin(tmp_path_factory):
        if "disk" not in gfile.get_registered_schemes():
            register_filesystem_plugin(plugin_builds.build(tmp_path_factory.mktemp("c"), "disk"))

    @pytest.fixture(params=["disk", "disk2"])
    def root(self, request, plugin, tmp_path):
        return f"{request.param}://{tmp_path}"


class TestStores(testing.Contract):
    makes_parents, checks_parents = True, False

    @pytest.fixture
    def root(self, bucket):
        gfile.mkdir(bucket.root)
        return bucket.root
