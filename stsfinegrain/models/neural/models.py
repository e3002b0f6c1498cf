"""The five models on pretrained networks."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.data.bundled_resources import NETWORKS
from stsfinegrain.errors import import_extra
from stsfinegrain.io.files import batched
from stsfinegrain.models import base
from stsfinegrain.models.base import Blend, ModelTags, SimilarityModel
from stsfinegrain.models.checks import check_choice, check_param, check_range, check_seed
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.lexical import LexicalFeatures, unit_rows
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.models.general.adapted import GeneralFeatures
from stsfinegrain.models.neural import hub, pretrained
from stsfinegrain.models.neural.features import ContextualFeatures, EntailmentFeatures
from stsfinegrain.models.neural.hub import Snapshot, pin
from stsfinegrain.models.neural.inference import split_texts
from stsfinegrain.preprocessing.pairs import Pair, Sentence, per_pair_in_batches
from stsfinegrain.preprocessing.resources import checksum

_PAIRS_PER_BATCH = 2048
_TEXTS_PER_BATCH = 16
_FINE_TUNED = ModelTags(parallel="itself", supervised=True, on_gold_scale=True, slow_to_fit=True)
_open_sentence_transformer = lru_cache(maxsize=1)(pretrained.load_sentence_transformer)


@dataclass(kw_only=True, eq=False, repr=False)
class ContextualEnsemble(FeatureEnsemble):
    """The ensemble, also matching words by a frozen encoder's vectors for them in context."""

    encoder: str = hub.MINILM
    prefix: str = ""

    def feature_sets(self) -> list[FeatureSet]:
        return [LexicalFeatures(), ContextualFeatures(self.encoder, self.prefix)]

    def external_resources(self) -> dict[str, str]:
        return {"encoder": pin(self.encoder).identity()}


@dataclass(kw_only=True, eq=False, repr=False)
class FrozenEnsemble(FeatureEnsemble):
    """The ensemble over `general`, frozen MiniLM and LaBSE, and an entailment model.

    `encoders` is any number of names or folders, in a list or separated by commas, and each takes
    the `prefix`. `entailment` is a name, a folder or None.
    """

    encoders: str | Sequence[str] = f"{hub.MINILM},{hub.LABSE}"
    entailment: str | None = hub.ENTAILMENT
    prefix: str = ""
    alpha: float = 0.25
    forest_share: float = 0.25

    def feature_sets(self) -> list[FeatureSet]:
        contextual = [ContextualFeatures(name, self.prefix) for name in self._encoders()]
        entailment = [EntailmentFeatures(self.entailment, states=True)] if self.entailment else []
        return [LexicalFeatures(), GeneralFeatures(), *contextual, *entailment]

    def external_resources(self) -> dict[str, str]:
        return {
            "general": str(checksum(NETWORKS)),
            "encoders": "+".join(pin(name).identity() for name in self._encoders()),
            "entailment": pin(self.entailment).identity() if self.entailment else "",
        }

    def _encoders(self) -> list[str]:
        names = self.encoders.split(",") if isinstance(self.encoders, str) else self.encoders
        check_param("encoders", names, isinstance(names, list | tuple), "names or folders")
        return [name for given in names if (name := str(given).strip())]


@dataclass(kw_only=True, eq=False, repr=False)
class SentenceEncoder(SimilarityModel):
    """The cosine under any sentence-transformers model, given by name or folder.

    The `prefix` stands before each text. A long text's vector is the mean of its windows'.
    """

    encoder: str = hub.MINILM
    prefix: str = ""

    model_tags = ModelTags(parallel="threads", supervised=False, searches=True)

    def external_resources(self) -> dict[str, str]:
        return {"encoder": hub.pin_sentence_transformer(self.encoder).identity()}

    def prepare(self, pairs: Sequence[Pair]) -> None:
        self.predict(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "SentenceEncoder":
        """Learn nothing, but pin the encoder, so that a stored model can tell if it changes."""
        self.snapshot_ = hub.pin_sentence_transformer(self.encoder)
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_pairs(pairs)
        check_param("prefix", self.prefix, isinstance(self.prefix, str), "a text")
        encoder = getattr(self, "snapshot_", self.encoder)
        return np.array(_cosines(pairs, encoder, self.prefix), dtype=float)

    def matrix(self, queries: Sequence[Sentence], rows: Sequence[Sentence]) -> np.ndarray:
        """Return the cosine of each query with each row. A spooling copy keeps their vectors."""
        known = vars(self).get("_known", {})
        if new := {sentence.text for sentence in (*queries, *rows)} - known.keys():
            known |= _vectors(new, getattr(self, "snapshot_", self.encoder), self.prefix)
        a, b = (np.array([known[sentence.text] for sentence in side]) for side in (queries, rows))
        return a @ b.T

    def spooling(self) -> "SentenceEncoder":
        vars(keeping := copy(self))["_known"] = {}
        return keeping


@per_pair_in_batches
def _cosines(pairs: Sequence[Pair], encoder: str | Snapshot, prefix: str) -> Iterator[float]:
    for batch in batched(pairs, _PAIRS_PER_BATCH):
        vectors = _vectors({s.text for pair in batch for s in (pair.a, pair.b)}, encoder, prefix)
        yield from (float(vectors[pair.a.text] @ vectors[pair.b.text]) for pair in batch)


def _vectors(texts: set[str], encoder: str | Snapshot, prefix: str) -> dict[str, np.ndarray]:
    model = _open_sentence_transformer(hub.pin_sentence_transformer(encoder))
    lead = model.prompts.get(model.default_prompt_name, "") + prefix

    def fits(text: str) -> bool:
        if not callable(model.tokenizer):  # that of static embeddings, which have no limit
            return True
        return len(model.tokenizer(lead + text)["input_ids"]) <= model.max_seq_length

    windows = {text: [part for (part,) in split_texts((text,), fits)] for text in sorted(texts)}
    flat = [prefix + part for parts in windows.values() for part in parts]
    encoded = model.encode(flat, batch_size=_TEXTS_PER_BATCH, show_progress_bar=False)
    found = iter(unit_rows(encoded))
    sums: Any = {t: sum((len(part) or 1) * next(found) for part in windows[t]) for t in windows}
    return {text: unit_rows(vector) for text, vector in sums.items()}


@dataclass(kw_only=True, eq=False, repr=False)
class CrossEncoder(SimilarityModel):
    """Any Hugging Face encoder, fine-tuned on the pair.

    The defaults are the published recipe. The word embeddings always stay fixed, and so does the
    lowest `frozen_share` of the layers. Without `dropout`, a step on a CPU is a quarter quicker.
    The `head` is `linear`, on the first piece, or `alignment`, which suits a small encoder.
    The `prefix` stands before each of the two texts.
    """

    encoder: str = hub.MULTILINGUAL_BERT
    prefix: str = ""
    head: str = "linear"
    epochs: int = 3
    batch_size: int = 8
    learning_rate: float = 4e-5
    frozen_share: float = 0.0
    dropout: bool = True
    random_state: int = 0

    model_tags = _FINE_TUNED

    def external_resources(self) -> dict[str, str]:
        return {"encoder": pin(self.encoder).identity()}

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "CrossEncoder":
        gold = base.gold_scores(pairs, scores)
        self._check_params()
        torch, finetuning = import_extra("torch", "neural"), _finetuning()
        self.snapshot_ = pin(self.encoder)
        self.mean_, self.spread_ = float(gold.mean()), float(gold.std()) or 1.0
        texts, targets = [(p.a.text, p.b.text) for p in pairs], (gold - self.mean_) / self.spread_
        with torch.random.fork_rng():
            torch.manual_seed(self.random_state)
            network, tokenizer = vars(self)["_opened"] = self._open()
            finetuning.freeze(network, self.frozen_share)
            finetuning.fine_tune(network, tokenizer, texts, targets, self)
        trained = ((name, w) for name, w in network.named_parameters() if w.requires_grad)
        self.weights_ = {name: weight.detach().cpu().numpy() for name, weight in trained}
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        texts = [(pair.a.text, pair.b.text) for pair in pairs]
        return _finetuning().predict(*self._opened, texts, self.prefix) * self.spread_ + self.mean_

    @cached_property
    def _opened(self) -> tuple[Any, Any]:
        """The fine-tuned network and its tokenizer, of which a file holds only `weights_`."""
        network, tokenizer = self._open()
        for name, values in self.weights_.items():
            weight = network.get_parameter(name).data
            weight.copy_(weight.new_tensor(values).view_as(weight))
        return network, tokenizer

    def _open(self) -> tuple[Any, Any]:
        if self.head == "linear":
            return pretrained.load_network(self.snapshot_, head="new")
        network, tokenizer = pretrained.load_network(self.snapshot_)
        head = _finetuning().AlignmentHead(network.config.hidden_size)
        network.alignment_head = head.to(network.device)
        return network, tokenizer

    def _check_params(self) -> None:
        check_param("prefix", self.prefix, isinstance(self.prefix, str), "a text")
        check_choice("head", self.head, "linear", "alignment")
        check_param("dropout", self.dropout, isinstance(self.dropout, bool), "true or false")
        check_range("epochs", self.epochs, 1, kind=int)
        check_range("batch_size", self.batch_size, 1, kind=int)
        check_range("learning_rate", self.learning_rate, 0, 1)
        check_range("frozen_share", self.frozen_share, 0, 1)
        check_seed("random_state", self.random_state)


def _finetuning() -> Any:
    return import_extra("stsfinegrain.models.neural.finetuning", "neural")


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralEnsemble(Blend):
    """A fixed blend of contextual-ensemble and cross-encoder.

    `frozen_encoder` is the former's encoder, and `cross_share` the latter's weight. Both take the
    `prefix`. The rest are the cross-encoder's, with a light recipe that a CPU can train.
    """

    cross_share: float = 0.25
    frozen_encoder: str = hub.MINILM
    encoder: str = hub.MINILM
    prefix: str = ""
    head: str = "alignment"
    epochs: int = 2
    batch_size: int = 8
    learning_rate: float = 1.2e-4
    frozen_share: float = 0.33
    dropout: bool = False
    random_state: int = 0

    model_tags = _FINE_TUNED

    def external_resources(self) -> dict[str, str]:
        return {name: pin(getattr(self, name)).identity() for name in ("frozen_encoder", "encoder")}

    def members(self) -> list[tuple[float, SimilarityModel]]:
        params = self.get_params()
        share, frozen = params.pop("cross_share"), params.pop("frozen_encoder")
        check_range("cross_share", share, 0, 1)
        contextual = ContextualEnsemble(
            encoder=frozen, prefix=self.prefix, random_state=self.random_state
        )
        return [(1 - share, contextual), (share, CrossEncoder(**params))]
