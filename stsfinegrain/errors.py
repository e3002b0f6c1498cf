"""The errors and the warning that a user can cause and fix."""

import importlib
from types import ModuleType


class StsError(Exception):
    """Base of every error whose message says what went wrong and how to fix it."""


class InputError(StsError, ValueError):
    """A file, text or argument that cannot be used as it is."""


class ResourceError(StsError):
    """A corpus, table, pretrained model or optional package that cannot be had."""


class StsWarning(UserWarning):
    """Something that the user should know about a result, such as a guessed encoding."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an extra installs, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ResourceError(
            f"This needs the '{extra}' extra ({error}). "
            f"In a clone of stsfinegrain, run: pip install '.[{extra}]'"
        ) from error
