"""Other people's code: running a plug-in file, and pointing at the line where one fails."""

import ast
import importlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import Any

from stsfinegrain.errors import InputError, StsError

_OUR_OWN = ("stsfinegrain", "sklearn", "builtins")
_loaded: set[Path] = set()


def lazy_exports(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for a package, to import each of `__all__` on first use.

    A name's module is read from the package's `from ... import` lines under `if TYPE_CHECKING:`.
    """
    module = sys.modules[package]

    def get(name: str) -> Any:
        lines = ast.walk(ast.parse(inspect.getsource(module))) if name in module.__all__ else ()
        for line in lines:
            if isinstance(line, ast.ImportFrom) and name in (alias.name for alias in line.names):
                setattr(module, name, getattr(importlib.import_module(str(line.module)), name))
                return getattr(module, name)
        raise AttributeError(f"module '{package}' has no attribute '{name}'")

    return get, lambda: list(module.__all__)


def load_plugin(path: str | Path) -> None:
    """Run the file once. It is left out of `sys.modules`, so workers receive its code by value.

    Like a script, it can import the modules beside it.
    """
    file = Path(path).resolve()
    if file in _loaded:
        return
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # last, so that a stray numpy.py there hides nothing
    try:
        runpy.run_path(str(file), run_name=f"stsfinegrain_plugin_{file.stem}")
    except StsError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:
        raise _failure(error, str(file)) from error
    _loaded.add(file)


def foreign_code(part: Any) -> list[CodeType]:
    """Return the code of a function, or of a class's methods, that is not ours.

    The methods that Python gives a class, such as a dataclass's `__replace__`, are nobody's.
    """
    known = {*_OUR_OWN, *sys.stdlib_module_names} if isinstance(part, type) else _OUR_OWN
    owners = part.__mro__ if isinstance(part, type) else ()
    members = [member for owner in owners for member in vars(owner).values()] or [part]
    return [
        function.__code__
        for function in (inspect.unwrap(m) for m in members if inspect.isfunction(m))
        if str(function.__module__).partition(".")[0] not in known
    ]


@contextmanager
def blaming(*parts: Any) -> Iterator[None]:
    """Turn a failure in a plug-in's classes or functions into an error that names its line."""
    try:
        yield
    except (StsError, MemoryError):
        raise
    except Exception as error:
        if code := [code for part in parts for code in foreign_code(part)]:
            raise _failure(error, code[0].co_filename) from error
        raise


def _failure(error: Exception, file: str) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    where = f"{file}, line {line}" if line else file
    return InputError(f"{where}: {type(error).__name__}: {error}. Fix the plug-in.")
