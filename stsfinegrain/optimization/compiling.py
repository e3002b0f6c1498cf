"""Compiling the hot loops with numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import Any

import numba

from stsfinegrain.io.downloads import cache_dir, cache_root

_jit = partial(numba.njit, nogil=True, error_model="numpy")
inlined: Any = partial(_jit, inline="always")  # compiles a function into each kernel that calls it


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function of arrays that Python calls. It releases the GIL, and is cached on disk.

    A cache that is damaged is written again, and one that cannot be written is done without.
    """

    def decorator(function: Callable[..., Any]) -> Any:
        compiled = uncached = _jit(**options)(function)
        with suppress(RuntimeError):  # there is no folder to write to
            compiled = _cached(function, options)

        @wraps(function)
        def run(*arguments: Any) -> Any:
            nonlocal compiled
            # numba passes on whatever reading or writing its cache raises. An error of the
            # function's own comes again from the last call.
            with suppress(Exception):
                return compiled(*arguments)
            with suppress(Exception):
                _cached(function, options).recompile()  # which empties the cache
            with suppress(Exception):
                return compiled(*arguments)
            compiled = uncached
            return compiled(*arguments)

        return run

    return decorator


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    given = numba.config.CACHE_DIR  # numba's one setting, for every library in the process
    # numba loads pickles from its cache, so it stays out of a folder that others share.
    if not given and cache_dir() == cache_root():
        numba.config.CACHE_DIR = str(cache_root() / "kernels")
    try:
        return _jit(cache=True, **options)(function)
    finally:
        numba.config.CACHE_DIR = given
