"""A blend of two neural models that err in different ways."""

from stsfinegrain.models.base import Blend, SimilarityModel, check_param, is_between
from stsfinegrain.models.neural.contextual import ContextualEnsemble
from stsfinegrain.models.neural.cross_encoder import CrossEncoder
from stsfinegrain.models.neural.hub import MINILM
from stsfinegrain.models.neural.snapshots import pin
from stsfinegrain.models.tags import ModelTags


class NeuralEnsemble(Blend):
    """A fixed blend of contextual-ensemble and cross-encoder.

    `frozen_encoder` is the former's encoder, and `cross_share` the latter's weight. Both take the
    `prefix`. The rest are the cross-encoder's, with a light recipe that a CPU can train.
    """

    model_tags = ModelTags(parallel="itself", on_gold_scale=True, slow_to_fit=True)
    prefix = ""  # which a pickle from the first release lacks

    def __init__(
        self,
        *,
        cross_share: float = 0.25,
        frozen_encoder: str = MINILM,
        encoder: str = MINILM,
        prefix: str = "",
        head: str = "alignment",
        epochs: int = 2,
        batch_size: int = 8,
        learning_rate: float = 1.2e-4,
        frozen_share: float = 0.33,
        dropout: bool = False,
        random_state: int = 0,
    ) -> None:
        self.cross_share = cross_share
        self.frozen_encoder = frozen_encoder
        self.encoder = encoder
        self.prefix = prefix
        self.head = head
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.frozen_share = frozen_share
        self.dropout = dropout
        self.random_state = random_state

    def external_resources(self) -> dict[str, str]:
        return {name: pin(getattr(self, name)).identity() for name in ("frozen_encoder", "encoder")}

    def members(self) -> list[tuple[float, SimilarityModel]]:
        params = self.get_params()
        share, frozen = params.pop("cross_share"), params.pop("frozen_encoder")
        check_param("cross_share", share, is_between(share, 0, 1), "a number from 0 to 1")
        contextual = ContextualEnsemble(
            encoder=frozen, prefix=self.prefix, random_state=self.random_state
        )
        return [(1 - share, contextual), (share, CrossEncoder(**params))]
