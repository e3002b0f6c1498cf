"""Type aliases that every layer uses."""

import os
from collections.abc import Callable

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int | None], None]  # the amount done, and the total if it is known
