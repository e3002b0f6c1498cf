"""A transformer that is fine-tuned to read both texts at once."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.errors import import_extra
from stsfinegrain.models.base import SimilarityModel, check_param, gold_scores, is_between
from stsfinegrain.models.neural import hub, pretrained
from stsfinegrain.models.neural.snapshots import Snapshot, check_unchanged, pin
from stsfinegrain.models.tags import ModelTags
from stsfinegrain.preprocessing.pairs import Pair


class CrossEncoder(SimilarityModel):
    """Any Hugging Face encoder, fine-tuned on the pair.

    The defaults are the published recipe. The word embeddings always stay fixed, and so does the
    lowest `frozen_share` of the layers. Without `dropout`, a step on a CPU is a quarter quicker.
    The `head` is `linear`, on the first piece, or `alignment`, which suits a small encoder.
    The `prefix` stands before each of the two texts.
    """

    model_tags = ModelTags(parallel="itself", on_gold_scale=True, slow_to_fit=True)
    prefix = ""  # which a pickle from the first release lacks

    def __init__(
        self,
        *,
        encoder: str = hub.MULTILINGUAL_BERT,
        prefix: str = "",
        head: str = "linear",
        epochs: int = 3,
        batch_size: int = 8,
        learning_rate: float = 4e-5,
        frozen_share: float = 0.0,
        dropout: bool = True,
        random_state: int = 0,
    ) -> None:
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
        return {"encoder": pin(self.encoder).identity()}

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "CrossEncoder":
        gold = gold_scores(pairs, scores)
        self._check_params()
        torch = import_extra("torch", "neural")
        self.snapshot_ = pin(self.encoder)
        with torch.random.fork_rng():
            torch.manual_seed(self.random_state)
            network, tokenizer = self._opened = self._open(self.snapshot_)
            from stsfinegrain.models.neural import finetuning

            self.mean_, self.spread_ = float(gold.mean()), float(gold.std()) or 1.0
            finetuning.freeze(network, self.frozen_share)
            finetuning.fine_tune(
                network,
                tokenizer,
                self._texts(pairs),
                (gold - self.mean_) / self.spread_,
                epochs=self.epochs,
                batch_size=self.batch_size,
                learning_rate=self.learning_rate,
                dropout=self.dropout,
                seed=self.random_state,
            )
        self.weights_ = {
            name: weight.detach().cpu().numpy()
            for name, weight in network.named_parameters()
            if weight.requires_grad
        }
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        if not hasattr(self, "_opened"):
            self._opened = self._restore()
        from stsfinegrain.models.neural import finetuning

        return finetuning.predict(*self._opened, self._texts(pairs)) * self.spread_ + self.mean_

    def _texts(self, pairs: Sequence[Pair]) -> list[tuple[str, str]]:
        return [(self.prefix + pair.a.text, self.prefix + pair.b.text) for pair in pairs]

    def _open(self, encoder: str | Snapshot) -> tuple[Any, Any]:
        if self.head == "linear":
            return pretrained.load_network(encoder, head="new")
        network, tokenizer = pretrained.load_network(encoder)
        from stsfinegrain.models.neural.alignment_head import AlignmentHead

        network.alignment_head = AlignmentHead(network.config.hidden_size).to(network.device)
        return network, tokenizer

    def _restore(self) -> tuple[Any, Any]:
        network, tokenizer = self._open(getattr(self, "snapshot_", self.encoder))
        if when_trained := getattr(self, "encoder_checksum_", None):  # a file of version 1
            check_unchanged(pretrained.embedding_checksum(network), when_trained, self.encoder)
        torch = import_extra("torch", "neural")
        for name, values in self.weights_.items():
            network.get_parameter(name).data.copy_(torch.tensor(values))
        return network, tokenizer

    def _check_params(self) -> None:
        check_param("head", self.head, self.head in ("linear", "alignment"), "linear or alignment")
        check_param("prefix", self.prefix, isinstance(self.prefix, str), "a text")
        check_param("dropout", self.dropout, isinstance(self.dropout, bool), "true or false")
        for name in ("epochs", "batch_size"):
            value = getattr(self, name)
            check_param(name, value, is_between(value, 1, inf, int), "a whole number from 1")
        for name in ("learning_rate", "frozen_share"):
            value = getattr(self, name)
            check_param(name, value, is_between(value, 0, 1), "a number from 0 to 1")
