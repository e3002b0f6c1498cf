"""The models by name."""

from typing import TYPE_CHECKING, Any

from stsfinegrain.errors import InputError
from stsfinegrain.plugins import Registry, blaming

if TYPE_CHECKING:
    from stsfinegrain.models.base import SimilarityModel

_BUILT_IN = {
    "word-overlap": "paper.bag_of_words:WordOverlap",
    "word2vec-mean": "paper.bag_of_words:Word2VecMean",
    "joint": "paper.bag_of_words:Joint",
    "islam-inkpen": "paper.family:IslamInkpen",
    "linstss": "paper.family:LInSTSS",
    "post-stss": "paper.family:PostStss",
    "pos-tf-stss": "paper.family:PosTfStss",
    "ensemble": "ensemble.model:Ensemble",
    "general": "general.adapted:AdaptedGeneral",
    "general-ensemble": "general.adapted:GeneralEnsemble",
    "sentence-encoder": "neural.models:SentenceEncoder",
    "contextual-ensemble": "neural.models:ContextualEnsemble",
    "frozen-ensemble": "neural.models:FrozenEnsemble",
    "cross-encoder": "neural.models:CrossEncoder",
    "neural-ensemble": "neural.models:NeuralEnsemble",
}
PAPER_MODELS = tuple(_BUILT_IN)[:7]
MODELS: Registry[Any] = Registry(
    "model", {name: f"stsfinegrain.models.{place}" for name, place in _BUILT_IN.items()}
)
register_model = MODELS.register


def list_models() -> list[str]:
    """List the models that are built in, registered, or offered by an installed package.

    Returns:
        Their names, the built-in ones first.
    """
    return MODELS.names()


def make_model(name: str, /, **params: Any) -> "SimilarityModel":
    """Build a model by its name.

    Args:
        name: One of `list_models()`.
        **params: Hyperparameters to set in place of its defaults.

    Returns:
        The model, not yet fitted.
    """
    from stsfinegrain.models.base import SimilarityModel

    model_class = MODELS.get(name)
    if not (isinstance(model_class, type) and issubclass(model_class, SimilarityModel)):
        raise InputError(f"The model '{name}' must be a subclass of SimilarityModel.")
    with blaming(model_class):
        return model_class().set_params(**params)


def name_of(model: object) -> str:
    """Return the name under which a model's class is registered, or else the class's own."""
    return MODELS.name_of(type(model)) or type(model).__name__
