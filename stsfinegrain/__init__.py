"""Fine-grained semantic textual similarity for Serbian.

The names in `__all__` are the public API. Each is imported when first used.
"""

from typing import TYPE_CHECKING

from stsfinegrain._version import __version__
from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.data.corpus import Corpus, load_corpus
    from stsfinegrain.data.frequencies import Frequencies
    from stsfinegrain.data.vectors import Vectors
    from stsfinegrain.errors import InputError, ResourceError, StsError, StsWarning
    from stsfinegrain.experiments.comparison import compare
    from stsfinegrain.experiments.evaluation import evaluate_model, run_benchmark, run_experiment
    from stsfinegrain.experiments.result import Result
    from stsfinegrain.experiments.results import Results, load_results, save_results
    from stsfinegrain.experiments.training import train
    from stsfinegrain.models.adapters import PairFeatures
    from stsfinegrain.models.base import ModelTags, SimilarityModel
    from stsfinegrain.models.catalog import list_models, make_model, register_model
    from stsfinegrain.models.ensemble.feature_sets import FeatureSet, register_feature_set
    from stsfinegrain.models.ensemble.model import FeatureEnsemble
    from stsfinegrain.normalizers.base import (
        Normalizer,
        Tagger,
        register_normalizer,
        register_tagger,
    )
    from stsfinegrain.optimization.splitters import PaperSplit, SortedStratifiedKFold
    from stsfinegrain.preprocessing.pairs import Pair, per_pair
    from stsfinegrain.preprocessing.preprocessor import Preprocessor
    from stsfinegrain.scoring.explanation import explain
    from stsfinegrain.scoring.finding import similarity
    from stsfinegrain.scoring.scorer import Scorer
    from stsfinegrain.search.duplicates import dedupe
    from stsfinegrain.search.index import Index
    from stsfinegrain.search.thresholds import choose_threshold

__all__ = [
    "Corpus", "FeatureEnsemble", "FeatureSet", "Frequencies", "Index", "InputError", "ModelTags",
    "Normalizer", "Pair", "PairFeatures", "PaperSplit", "Preprocessor", "ResourceError", "Result",
    "Results", "Scorer", "SimilarityModel", "SortedStratifiedKFold", "StsError", "StsWarning",
    "Tagger", "Vectors", "__version__", "choose_threshold", "compare", "dedupe", "evaluate_model",
    "explain", "list_models", "load_corpus", "load_results", "make_model", "per_pair",
    "register_feature_set", "register_model", "register_normalizer", "register_tagger",
    "run_benchmark", "run_experiment", "save_results", "similarity", "train",
]  # fmt: skip
__getattr__, __dir__ = lazy_exports(__name__)
