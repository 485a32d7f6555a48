"""Choose the dependencies when the package is installed. pyproject.toml lists them.

An extra can only add, and no marker tells musl from glibc. So neither can give a `pip install .`
that brings everything it can, together with a way to ask for less.
"""

import os
import platform
import sys
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        is_small = os.environ.get("SPAMFILTER_SMALL", "") not in ("", "0")
        training = [] if is_small else metadata["optional-dependencies"]["train"]
        if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
            training = [name for name in training if not name.startswith(("keras", "tensorflow"))]
        metadata["dependencies"] = [*self.config["always"], *training]
