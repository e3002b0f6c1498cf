"""Running a user's Python file, so that its decorators register its parts."""

import runpy
import traceback
from pathlib import Path

from stsfinegrain.errors import InputError, StsError

_loaded: set[Path] = set()


def load_plugin(path: str | Path) -> None:
    """Run the file once. It is left out of `sys.modules`, so workers receive its code by value."""
    file = Path(path).resolve()
    if file in _loaded:
        return
    try:
        runpy.run_path(str(file), run_name=f"stsfinegrain_plugin_{file.stem}")
    except StsError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:
        raise InputError(f"{describe_failure(error, file)}. Mend the plug-in.") from error
    _loaded.add(file)


def describe_failure(error: Exception, file: Path) -> str:
    """Say what went wrong, and on which line of the file."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(file)]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    return f"{file}{f', line {line}' if line else ''}: {type(error).__name__}: {error}"
