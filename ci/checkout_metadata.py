"""The requirements of the repository's root: each package that `tailrace` needs, by its folder.

So `pip install .` and a git URL find every sibling in the same commit, and none on an index.
"""

import runpy
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Hook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        workspace = runpy.run_path(str(Path(self.root, "ci/workspace.py")))
        main, pins = workspace["find"](workspace["MAIN"]), workspace["pins"]
        metadata["version"] = main.version
        metadata["dependencies"] = always = pins([main.name])
        metadata["optional-dependencies"] = {
            extra: [pin for pin in pins([f"{main.name}[{extra}]"]) if pin not in always]
            for extra in main.extras
        }
