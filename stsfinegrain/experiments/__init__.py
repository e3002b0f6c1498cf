"""Evaluating, comparing and training: all that needs both a system and a corpus's gold scores.

`grid` turns names into systems and corpora, and `protocols` cuts a corpus into folds. `systems`
lists the tasks that a system needs on those, and `runner` turns the tasks into predictions. They
become a `Result`, which `comparison`, `tables` and `report` read. `evaluation` joins these steps.
"""

from typing import TYPE_CHECKING

from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.experiments.comparison import Comparison, Difference, compare
    from stsfinegrain.experiments.evaluation import evaluate_model, run_benchmark, run_experiment
    from stsfinegrain.experiments.metrics import Fold
    from stsfinegrain.experiments.result import Result
    from stsfinegrain.experiments.results import Results, load_results, save_results
    from stsfinegrain.experiments.training import train

__all__ = [
    "Comparison", "Difference", "Fold", "Result", "Results", "compare", "evaluate_model",
    "load_results", "run_benchmark", "run_experiment", "save_results", "train",
]  # fmt: skip
__getattr__, __dir__ = lazy_exports(__name__)
