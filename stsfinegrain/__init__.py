"""Fine-grained semantic textual similarity for Serbian.

The names in `__all__` are the public API. Each is imported when first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from stsfinegrain._version import __version__

if TYPE_CHECKING:
    from stsfinegrain.data.corpus import Corpus, load_corpus
    from stsfinegrain.data.frequencies import Frequencies
    from stsfinegrain.data.vectors import Vectors
    from stsfinegrain.errors import InputError, ResourceError, StsError, StsWarning
    from stsfinegrain.experiments.comparison import compare
    from stsfinegrain.experiments.evaluation import evaluate_model
    from stsfinegrain.experiments.result import Result
    from stsfinegrain.experiments.result_files import load_results, save_results
    from stsfinegrain.models.base import SimilarityModel
    from stsfinegrain.models.catalog import list_models, make_model, register_model
    from stsfinegrain.normalizers.base import (
        Normalizer,
        Tagger,
        register_normalizer,
        register_tagger,
    )
    from stsfinegrain.optimization.splitters import PaperSplit, SortedStratifiedKFold
    from stsfinegrain.preprocessing.pairs import Pair, per_pair
    from stsfinegrain.preprocessing.preprocessor import Preprocessor
    from stsfinegrain.scoring.duplicates import dedupe
    from stsfinegrain.scoring.explanation import explain
    from stsfinegrain.scoring.scorer import Scorer, similarity
    from stsfinegrain.scoring.training import train

_HOMES = {
    "data.corpus": "Corpus load_corpus",
    "data.frequencies": "Frequencies",
    "data.vectors": "Vectors",
    "errors": "InputError ResourceError StsError StsWarning",
    "experiments.comparison": "compare",
    "experiments.evaluation": "evaluate_model",
    "experiments.result": "Result",
    "experiments.result_files": "load_results save_results",
    "models.base": "SimilarityModel",
    "models.catalog": "list_models make_model register_model",
    "normalizers.base": "Normalizer Tagger register_normalizer register_tagger",
    "optimization.splitters": "PaperSplit SortedStratifiedKFold",
    "preprocessing.pairs": "Pair per_pair",
    "preprocessing.preprocessor": "Preprocessor",
    "scoring.duplicates": "dedupe",
    "scoring.explanation": "explain",
    "scoring.scorer": "Scorer similarity",
    "scoring.training": "train",
}

__all__ = [
    "Corpus", "Frequencies", "InputError", "Normalizer", "Pair", "PaperSplit", "Preprocessor",
    "ResourceError", "Result", "Scorer", "SimilarityModel", "SortedStratifiedKFold", "StsError",
    "StsWarning", "Tagger", "Vectors", "__version__", "compare", "dedupe", "evaluate_model",
    "explain", "list_models", "load_corpus", "load_results", "make_model", "per_pair",
    "register_model", "register_normalizer", "register_tagger", "save_results", "similarity",
    "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
