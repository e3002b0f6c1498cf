"""The errors and the warning that a user can cause and fix."""

import importlib
import sys
import traceback
import warnings
from types import ModuleType


class StsError(Exception):
    """Base of every error whose message says what went wrong and how to fix it."""


class InputError(StsError, ValueError):
    """A file, text or argument that cannot be used as it is."""


class ResourceError(StsError):
    """A corpus, table, pretrained model or optional package that cannot be had."""


class StsWarning(UserWarning):
    """Something that the user should know about a result, such as a guessed encoding."""


def warn(message: str) -> None:
    """Give a note, as from the line of the user's program that led to it."""
    frames = traceback.walk_stack(sys._getframe())
    is_ours = [str(f.f_globals.get("__name__")).startswith("stsfinegrain.") for f, _ in frames]
    warnings.warn(message, StsWarning, stacklevel=[*is_ours, False].index(False) + 1)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an extra installs, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ResourceError(
            f"This needs the '{extra}' extra ({error}). "
            f"In a clone of stsfinegrain, run: pip install '.[{extra}]'"
        ) from error
