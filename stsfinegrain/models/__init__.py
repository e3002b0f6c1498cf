"""The model interface, the registry of models, and a subpackage for each family."""

from typing import TYPE_CHECKING

from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.models.base import SimilarityModel
    from stsfinegrain.models.catalog import list_models, make_model, register_model

__all__ = ["SimilarityModel", "list_models", "make_model", "register_model"]
__getattr__, __dir__ = lazy_exports(__name__)
