"""Code that is loaded on demand: parts by name, plug-in files, and a package's lazy exports."""

import ast
import importlib
import inspect
import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, TypeVar

from stsfinegrain.errors import InputError, ResourceError, StsError

Part = TypeVar("Part")
Registered = TypeVar("Registered")

# ONNX Runtime and the Hugging Face libraries report home unless these are set when they load.
for _name in "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DISABLE_SAFETENSORS_CONVERSION":
    os.environ[_name] = "1"

_OUR_OWN = ("stsfinegrain", "sklearn", "builtins")
_loaded: set[Path] = set()


class Registry(Generic[Part]):
    """One kind of part. `built_in` maps names to `module:attribute`, imported when asked for."""

    def __init__(self, kind: str, built_in: dict[str, str]) -> None:
        self.kind = kind
        self._built_in = built_in
        self._registered: dict[str, Any] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        """Register a part under a name, as in `@register_model("mine")`.

        Args:
            name: What commands and model files call it. A name that is taken is an error.

        Returns:
            A decorator, which hands its target back untouched.
        """
        if not isinstance(name, str):
            raise InputError(f'Give the {self.kind} a name, as in @register_{self.kind}("mine").')

        def decorator(part: Registered) -> Registered:
            if name in self._built_in or name in self._registered:
                raise InputError(f"A {self.kind} named '{name}' exists. Choose another name.")
            self._registered[name] = part
            return part

        return decorator

    def names(self) -> list[str]:
        """Return every name, the built-in ones first."""
        offered = sorted(entry.name for entry in self._entry_points())
        return list(dict.fromkeys([*self._built_in, *self._registered, *offered]))

    def get(self, name: str) -> Part:
        """Return the part of that name, or raise an error that lists the choices."""
        if name in self._built_in:
            module, attribute = self._built_in[name].split(":")
            return getattr(importlib.import_module(module), attribute)
        if name not in self._registered:
            self._load_entry_point(name)
        return self._registered[name]

    def name_of(self, part: type) -> str | None:
        """Return the name of a class that is built in or has been registered."""
        place = f"{part.__module__}:{part.__qualname__}"
        known = self._built_in | self._registered
        return next((name for name, found in known.items() if found in (place, part)), None)

    def _entry_points(self) -> Any:
        from importlib.metadata import entry_points  # slow to import, and `--help` needs none

        return entry_points(group=f"stsfinegrain.{self.kind}s")

    def _load_entry_point(self, name: str) -> None:
        offers = {entry.value: entry for entry in self._entry_points().select(name=name)}
        if not offers:
            choices = ", ".join(self.names())
            raise InputError(f"Unknown {self.kind} '{name}'. Choose from: {choices}.")
        if len(offers) > 1:
            raise InputError(
                f"Several packages offer a {self.kind} named '{name}': {', '.join(offers)}. "
                "Uninstall all but one."
            )
        (entry,) = offers.values()
        try:
            self._registered[name] = entry.load()
        except (ImportError, AttributeError) as error:
            raise ResourceError(
                f"The {self.kind} '{name}' ({entry.value}) does not load: {error}. "
                "Reinstall the package that offers it."
            ) from error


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


def foreign_code(part: Any) -> list[FunctionType]:
    """Return a function, or a class's methods, where they are not ours.

    The methods that Python gives a class, such as a dataclass's `__replace__`, are nobody's.
    """
    known = {*_OUR_OWN, *sys.stdlib_module_names} if isinstance(part, type) else _OUR_OWN
    owners = part.__mro__ if isinstance(part, type) else ()
    members = [member for owner in owners for member in vars(owner).values()] or [part]
    return [
        function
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
        for function in (function for part in parts for function in foreign_code(part)):
            # In a worker, cloudpickle has replaced the code's own file name.
            file = function.__code__.co_filename
            raise _failure(error, file, function.__globals__.get("__file__")) from error
        raise


def _failure(error: Exception, file: str, name: str | None = None) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    where = (name or file) + f", line {line}" * bool(line)
    return InputError(f"{where}: {type(error).__name__}: {error}. Fix the plug-in.")
