"""With this folder first in PYTHONPATH, `import tensorflow` gives tailrace."""

import importlib
import sys

import tailrace

del sys.modules[__name__]
tailrace.install_as_tensorflow()
importlib.import_module(__name__)
