"""Searching for a model's weights, and dealing pairs into folds. Nothing here knows a model."""

from typing import TYPE_CHECKING

from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.optimization.climbing import Move, hill_climb
    from stsfinegrain.optimization.splitters import PaperSplit, SortedStratifiedKFold
    from stsfinegrain.optimization.tuning import HillClimbing

__all__ = ["HillClimbing", "Move", "PaperSplit", "SortedStratifiedKFold", "hill_climb"]
__getattr__, __dir__ = lazy_exports(__name__)
