"""The most accurate model: the ensemble over several frozen networks."""

from collections.abc import Sequence

from stsfinegrain.models.base import check_param
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.features import LexicalFeatures
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.contextual_features import ContextualFeatures
from stsfinegrain.models.neural.entailment_features import EntailmentFeatures
from stsfinegrain.models.neural.snapshots import pin


class FrozenEnsemble(FeatureEnsemble):
    """The ensemble over frozen MiniLM, LaBSE and an entailment model.

    `encoders` is any number of names or folders, in a list or separated by commas, and each takes
    the `prefix`. `entailment` is a name, a folder or None.
    """

    def __init__(
        self,
        *,
        encoders: str | Sequence[str] = f"{hub.MINILM},{hub.LABSE}",
        entailment: str | None = hub.ENTAILMENT,
        prefix: str = "",
        alpha: float = 0.25,
        forest_share: float = 0.25,
        random_state: int = 0,
    ) -> None:
        super().__init__(alpha=alpha, forest_share=forest_share, random_state=random_state)
        self.encoders = encoders
        self.entailment = entailment
        self.prefix = prefix

    def feature_sets(self) -> list[FeatureSet]:
        contextual = [ContextualFeatures(name, self.prefix) for name in self._encoders()]
        entailment = [EntailmentFeatures(self.entailment, states=True)] if self.entailment else []
        return [LexicalFeatures(), *contextual, *entailment]

    def external_resources(self) -> dict[str, str]:
        return {
            "encoders": "+".join(pin(name).identity() for name in self._encoders()),
            "entailment": pin(self.entailment).identity() if self.entailment else "",
        }

    def _encoders(self) -> list[str]:
        names = self.encoders.split(",") if isinstance(self.encoders, str) else self.encoders
        check_param("encoders", names, isinstance(names, list | tuple), "names or folders")
        return [name for given in names if (name := str(given).strip())]
