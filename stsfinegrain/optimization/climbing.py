"""The paper's hill climbing, over settings of any kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

TIE = 1e-12
STEPS = (-2, -1, 1, 2)  # along a parameter's values
_MIN_SHARE_OF_FIRST_GAIN = 0.05


class Move(NamedTuple):
    """One step of a climb.

    Args:
        parameter: What the move changes; anything but None.
        setting: Where it leads.
        correlation: The r there.
    """

    parameter: Any
    setting: Any
    correlation: float


def hill_climb(
    setting: Any,
    correlation: float,
    moves: Callable[[Any, float, Any], Iterable[Move]],
    keep_climbing: bool = False,
) -> Iterator[Move]:
    """Take the best move, but stay with the last parameter for as long as that raises r.

    Args:
        setting: Where the climb starts.
        correlation: The r there.
        moves: Given a setting, its r and a parameter, returns that parameter's moves, or all
            moves if the parameter is None. The first wins a tie.
        keep_climbing: Try the other parameters before stopping, as the paper says. Its Java tool
            stops once the chosen move gains no more than 5% of what the first did.

    Returns:
        Each move that is made, in turn.
    """

    def best(only: Any) -> Move | None:
        rising = [m for m in moves(setting, correlation, only) if m.correlation > correlation + TIE]
        return rising[first_best([move.correlation for move in rising])] if rising else None

    last, min_gain = None, 0.0
    while np.isfinite(correlation):
        move = None if last is None else best(last)
        if move is None or (keep_climbing and move.correlation - correlation <= min_gain):
            move = best(None)
        if move is None or move.correlation - correlation <= min_gain:
            return
        if last is None:
            min_gain = _MIN_SHARE_OF_FIRST_GAIN * (move.correlation - correlation)
        yield move
        last, setting, correlation = move


def first_best(correlations: Sequence[float] | np.ndarray) -> int:
    """Return the first index whose r ties with the highest.

    >>> first_best([0.5, 0.7, 0.7 + 1e-13])
    1
    """
    return int(np.argmax(np.asarray(correlations) >= np.max(correlations) - TIE))
