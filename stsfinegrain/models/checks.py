"""Checks of arguments, whose errors say what is wanted."""

from typing import Any

import numpy as np

from stsfinegrain.errors import InputError


def check_param(name: str, value: Any, is_valid: bool, wanted: str) -> None:
    """Refuse an argument's value."""
    if not is_valid:
        raise InputError(f"`{name}={value!r}` is not valid. Give {wanted}.")


def check_choice(name: str, value: Any, *choices: Any) -> None:
    """Refuse a value that is none of the choices."""
    check_param(name, value, value in choices, " or ".join(map(str, choices)).lower())


def check_range(name: str, value: Any, low: int, high: float = np.inf, kind: type = float) -> None:
    """Refuse a value that is no number of that kind, from low to high."""
    wanted = f"a {'whole ' * (kind is int)}number from {low}" + f" to {high}" * (high < np.inf)
    check_param(name, value, is_between(value, low, high, kind), wanted)


def check_seed(name: str, value: Any) -> None:
    """Refuse a seed that NumPy or scikit-learn would."""
    check_range(name, value, 0, 2**32 - 1, int)


def is_between(value: Any, low: float, high: float, kind: type = float) -> bool:
    """Tell whether a value is a number of that kind, from low to high."""
    kinds = (int, np.integer) if kind is int else (int, float, np.number)
    return isinstance(value, kinds) and not isinstance(value, bool) and low <= float(value) <= high
