"""What the feature sets on a frozen network have in common."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.neural.snapshots import Snapshot, pin
from stsfinegrain.preprocessing.pairs import Pair

Features = TypeVar("Features", bound="NetworkFeatures")


@dataclass(frozen=True)
class NetworkFeatures(FeatureSet):
    """Features from the `encoder`: a folder, or a name on the hub. It is opened when first needed.

    `prepare` keeps the network's outputs on disk. With `cached`, so does every other use; that
    changes no value, and is not stored.
    """

    encoder: str | Snapshot
    _: KW_ONLY
    cached: bool = field(default=False, compare=False)

    @property
    def label(self) -> str:
        """The last part of the encoder's name, which starts the name of each column."""
        name = self.encoder.name if isinstance(self.encoder, Snapshot) else str(self.encoder)
        return Path(name.partition("@")[0]).name

    def pinned(self: Features) -> Features:
        return replace(self, encoder=pin(self.encoder))

    def prepare(self, pairs: Sequence[Pair]) -> None:
        replace(self, cached=True).describe(pairs)
