"""TensorFlow finds in the kept files the same values that tailrace must."""

import pytest
import tensorflow as tf

import keep_files

ONLY_TAILRACES = ("iterators", "parts", "pickles", "replicated", "results")
FOLDERS = [f for f in sorted(keep_files.STORED.glob("*/*/")) if f.name not in ONLY_TAILRACES]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda f: f"{f.parent.name}/{f.name}")
def test_tensorflow_opens(folder):
    keep_files.read(folder, tf)
