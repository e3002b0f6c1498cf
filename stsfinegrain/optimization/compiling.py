"""Compiling the hot loops with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function of arrays, releasing the GIL and caching it on disk where possible."""

    def decorator(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # With no folder to write to, or with the JIT switched off, each process compiles anew.
        with suppress(RuntimeError, AttributeError):
            compiled.enable_caching()
            # numba lets a full disk fail the call that it has just compiled.
            compiled._cache.save_overload = _ignoring_disk_errors(compiled._cache.save_overload)
        return compiled

    return decorator


def _ignoring_disk_errors(save: Callable[..., None]) -> Callable[..., None]:
    def try_to_save(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    return try_to_save
