"""The models by name."""

from typing import TYPE_CHECKING, Any

from stsfinegrain.errors import InputError
from stsfinegrain.plugins import blaming
from stsfinegrain.registry import Registry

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
    "sentence-encoder": "neural.sentence_encoder:SentenceEncoder",
    "contextual-ensemble": "neural.contextual:ContextualEnsemble",
    "frozen-ensemble": "neural.frozen:FrozenEnsemble",
    "cross-encoder": "neural.cross_encoder:CrossEncoder",
    "neural-ensemble": "neural.blend:NeuralEnsemble",
}
PAPER_MODELS = tuple(_BUILT_IN)[:7]
MODELS: Registry[Any] = Registry(
    "model", {name: f"stsfinegrain.models.{place}" for name, place in _BUILT_IN.items()}
)
register_model = MODELS.register


def list_models() -> list[str]:
    """Return the name of every model, the built-in ones first."""
    return MODELS.names()


def make_model(name: str, /, **params: Any) -> "SimilarityModel":
    """Build a registered model, with these hyperparameters in place of its defaults."""
    from stsfinegrain.models.base import SimilarityModel, check_param, is_between

    model_class = MODELS.get(name)
    if not (isinstance(model_class, type) and issubclass(model_class, SimilarityModel)):
        raise InputError(f"The model '{name}' must be a subclass of SimilarityModel.")
    with blaming(model_class):
        model = model_class()
        known = model.get_params()
    if unknown := params.keys() - known.keys():
        choices = f"Choose from: {', '.join(known)}." if known else "It takes none."
        raise InputError(f"The model '{name}' has no parameter '{min(unknown)}'. {choices}")
    seed = params.get("random_state", 0)
    if name in _BUILT_IN:
        check_param(
            "random_state", seed, is_between(seed, 0, 2**32 - 1, int), "a whole number from 0"
        )
    return model.set_params(**params)


def name_of(model: object) -> str:
    """Return the name under which a model's class is registered, or else the class's own."""
    return MODELS.name_of(type(model)) or type(model).__name__
