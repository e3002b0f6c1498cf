"""The model interface and registry, and a subpackage for each family of models.

A model turns prepared pairs into raw scores. It reads no corpus and knows no fold.
"""

from typing import TYPE_CHECKING

from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.models.adapters import PairFeatures
    from stsfinegrain.models.base import ModelTags, SimilarityModel
    from stsfinegrain.models.catalog import list_models, make_model, register_model
    from stsfinegrain.models.ensemble.feature_sets import FeatureSet, register_feature_set
    from stsfinegrain.models.ensemble.model import FeatureEnsemble

__all__ = [
    "FeatureEnsemble", "FeatureSet", "ModelTags", "PairFeatures", "SimilarityModel", "list_models",
    "make_model", "register_feature_set", "register_model",
]  # fmt: skip
__getattr__, __dir__ = lazy_exports(__name__)
