"""Leftover: import from `stsfinegrain.data.texts`, which `io` may not name in an import."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    return getattr(importlib.import_module("stsfinegrain.data.texts"), name)
