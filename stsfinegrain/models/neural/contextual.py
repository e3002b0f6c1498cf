"""The ensemble over the lexical features and those of one frozen encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.features import LexicalFeatures
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.contextual_features import ContextualFeatures
from stsfinegrain.models.neural.pretrained import embedding_checksum
from stsfinegrain.models.neural.snapshots import check_unchanged, pin
from stsfinegrain.models.neural.transformer_encoder import open_network
from stsfinegrain.preprocessing.pairs import Pair


class ContextualEnsemble(FeatureEnsemble):
    """The ensemble, also matching words by a frozen encoder's vectors for them in context."""

    prefix = ""  # which a pickle from the first release lacks

    def __init__(
        self,
        *,
        encoder: str = hub.MINILM,
        prefix: str = "",
        alpha: float = 0.15,
        forest_share: float = 0.5,
        random_state: int = 0,
    ) -> None:
        super().__init__(alpha=alpha, forest_share=forest_share, random_state=random_state)
        self.encoder = encoder
        self.prefix = prefix

    def feature_sets(self) -> list[FeatureSet]:
        return [LexicalFeatures(), ContextualFeatures(self.encoder, self.prefix)]

    def external_resources(self) -> dict[str, str]:
        return {"encoder": pin(self.encoder).identity()}

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        if hasattr(self, "encoder_checksum_") and len(self.regressor_.feature_sets) == 1:
            self._read_version_1(self.encoder_checksum_)
        return super().predict(pairs)

    def _read_version_1(self, when_trained: str) -> None:
        """Such a file names no feature sets, and its model cuts long texts."""
        snapshot = pin(self.encoder)
        check_unchanged(embedding_checksum(open_network(snapshot)[0]), when_trained, self.encoder)
        feature_sets = LexicalFeatures(), ContextualFeatures(snapshot, truncate=True)
        self.regressor_ = replace(self.regressor_, feature_sets=feature_sets)
