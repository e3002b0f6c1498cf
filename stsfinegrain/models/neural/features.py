"""Feature sets on frozen networks: an encoder's words in context, and an entailment model."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.errors import InputError, import_extra
from stsfinegrain.models.checks import check_param
from stsfinegrain.models.ensemble import lexical
from stsfinegrain.models.ensemble.feature_sets import FeatureRow, FeatureSet
from stsfinegrain.models.ensemble.lexical import COSINES, Tokens, unit_rows
from stsfinegrain.models.neural import hub, inference
from stsfinegrain.models.neural.hub import Snapshot, pin
from stsfinegrain.models.neural.pretrained import open_network
from stsfinegrain.preprocessing.pairs import Pair, Sentence

_DEPTHS = {"middle": 1 / 2, "upper": 3 / 4, "last": 1}  # layers 6, 9 and 12 of twelve
_TOPIC_SCALE = 0.5  # a sentence's vectors in context point alike, so their sums are twice as long
_ROUNDING = 1e-5
_LABELS = ("entailment", "neutral", "contradiction")
_STATE_DEPTH = 5 / 6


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

    def pinned(self) -> "NetworkFeatures":
        return replace(self, encoder=pin(self.encoder))

    def prepare(self, pairs: Sequence[Pair]) -> None:
        replace(self, cached=True).extract(pairs)


@dataclass(frozen=True)
class ContextualFeatures(NetworkFeatures):
    """The texts' cosine under an encoder, and word matches at three of its depths.

    The `prefix` stands before each text. A text's vector is its last layer's mean, or LaBSE's own.
    """

    prefix: str = ""
    truncate: bool = False  # has no effect, but is part of stored signatures and of cache keys

    def __post_init__(self) -> None:
        check_param("prefix", self.prefix, isinstance(self.prefix, str), "a text")

    @property
    def names(self) -> list[str]:
        shares = [f"matched_{part}" for part in (*lexical.WEIGHTINGS, "common_nouns", "verbs")]
        by_layer = [*lexical.min_max_names(shares), *COSINES]
        names = ["cosine", *(f"{layer}.{name}" for layer in _DEPTHS for name in by_layer)]
        return [f"{self.label}.{name}" for name in names]

    def extract_batch(self, pairs: Sequence[Pair]) -> Iterator[FeatureRow]:
        tokens = Tokens(pairs)
        wholes, words = zip(*self.encode(tokens.sentences), strict=True)
        units = unit_rows(np.array(wholes))
        features = [np.einsum("pd,pd->p", units[::2], units[1::2])[:, None]]
        parts = lexical.weightings(tokens)
        kinds = [tokens.weights * (tokens.kinds == kind) for kind in (lexical.NOUN, lexical.VERB)]
        for layer in range(len(_DEPTHS)):
            vectors = [unit_rows(layers[layer]) for layers in words]
            grids = (a @ b.T for a, b in zip(vectors[::2], vectors[1::2], strict=True))
            best = lexical.best_matches(grids)
            cosines, topics = lexical.compare_sums(tokens, parts, best, vectors)
            # Where the encoder sees the same text twice, only rounding errors are left unmatched.
            matched, unmatched = (np.linalg.norm(sums, axis=1) for sums in np.hsplit(topics, 2))
            cosines[unmatched < _ROUNDING * matched, COSINES.index("cosine_unmatched")] = 1
            features += [lexical.min_max(tokens.means([*parts, *kinds], best)), cosines]
        return map(FeatureRow, np.hstack(features), _TOPIC_SCALE * topics)

    def encode(self, sentences: Sequence[Sentence]) -> list[inference.Arrays]:
        """Return each sentence's vector, and its words' in the shape (layers, words, width)."""
        keys = [(self.prefix, self.truncate, s.text, word_spans(s)) for s in sentences]
        return inference.outputs_of(pin(self.encoder), keys, self._encode, cached=self.cached)

    def _encode(self, keys: list[Any]) -> Iterator[tuple[int, inference.Arrays]]:
        """Average a text's windows, and each word's pieces, in whichever window they are."""
        network, tokenizer = open_network(snapshot := pin(self.encoder))

        def read(outputs: Any, mask: Any) -> tuple[Any, Any]:
            layers, real = [_layer(outputs, depth) for depth in _DEPTHS.values()], mask[..., None]
            mean = (layers[-1] * real).sum(dim=1) / real.sum(dim=1).clip(min=1)
            whole = outputs.pooler_output if snapshot.name in hub.POOLED else mean
            return whole, import_extra("torch", "neural").stack(layers, dim=1)

        texts = [inference.tokenize(tokenizer, text, prefix=self.prefix) for *_, text, _ in keys]
        for at, windows in inference.run(network, tokenizer, texts, read):
            starts, ends = np.array(keys[at][-1], int).reshape(-1, 2).T[:, :, None]
            wholes, sums, counts = [], np.float32(0), np.float32(0)
            for (_, spans, _), whole, states in windows:
                pieces = ((spans[:, 0] < ends) & (spans[:, 1] > starts)).astype(np.float32)
                wholes.append(whole)
                sums += pieces @ states[:, : len(spans)]
                counts += pieces.sum(axis=1, keepdims=True)
            yield at, [np.mean(wholes, axis=0), sums / np.maximum(counts, 1)]


@dataclass(frozen=True)
class EntailmentFeatures(NetworkFeatures):
    """Each label's centred logit and probability, with each text as the premise in turn.

    With `states`, it also gives the mean hidden state of each text as the hypothesis.
    """

    encoder: str | Snapshot = hub.ENTAILMENT
    states: bool = False

    @property
    def names(self) -> list[str]:
        kinds = ("logit_min", "logit_max", "logit_mean", "probability_min", "probability_max")
        return [f"{self.label}.{label}_{kind}" for kind in kinds for label in _LABELS]

    def extract_batch(self, pairs: Sequence[Pair]) -> Iterator[FeatureRow]:
        depth = [_STATE_DEPTH] * self.states
        keys = [(x.text, y.text, *depth) for p in pairs for x, y in ((p.a, p.b), (p.b, p.a))]
        found = inference.outputs_of(pin(self.encoder), keys, self._infer, cached=self.cached)
        for one_way, other_way in zip(found[::2], found[1::2], strict=True):
            logits, *states = map(np.array, zip(one_way, other_way, strict=True))
            logits = logits - logits.mean(axis=1, keepdims=True, dtype=float)
            chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
            row = FeatureRow(np.hstack([_ends(logits), logits.mean(axis=0), _ends(chances)]))
            yield row._replace(states=_ends(states[0])) if self.states else row

    def _infer(self, keys: list[Any]) -> Iterator[tuple[int, inference.Arrays]]:
        """Yield the logits for each premise and hypothesis, and the latter's mean hidden state."""
        network, tokenizer = open_network(snapshot := pin(self.encoder), "own")
        order = _label_order(network.config.id2label, snapshot.name)

        def read(outputs: Any, mask: Any) -> tuple[Any, Any]:
            return outputs.logits[:, order], _layer(outputs, _STATE_DEPTH)

        texts = [inference.tokenize(tokenizer, *key[:2]) for key in keys]
        for at, windows in inference.run(network, tokenizer, texts, read):
            by_window = []
            for window, logits, states in windows:
                hypothesis = states[np.flatnonzero(window.sides == 1)]
                by_window.append((logits, hypothesis.sum(axis=0) / max(1, len(hypothesis))))
            logits, state = (np.mean(found, axis=0) for found in zip(*by_window, strict=True))
            yield at, [logits, state] if self.states else [logits]


def _layer(outputs: Any, depth: float) -> Any:
    return outputs.hidden_states[round(depth * (len(outputs.hidden_states) - 1))]


def word_spans(sentence: Sentence) -> tuple[tuple[int, int], ...]:
    """Return where each word starts and ends in the sentence's `text`."""
    analysis = sentence.batch.analyses[sentence.index]
    spans, end = [], 0
    for piece in analysis.pieces:
        start = analysis.text.index(piece, end)
        spans.append((start, end := start + len(piece)))
    return tuple(spans[i] for i in analysis.kept)


def _ends(both_ways: np.ndarray) -> np.ndarray:
    return np.hstack([both_ways.min(axis=0), both_ways.max(axis=0)])


def _label_order(labels: dict[int, str], name: str) -> list[int]:
    places = {label.lower(): place for place, label in labels.items()}
    if places.keys() != set(_LABELS):
        raise InputError(
            f"'{name}' is no entailment model: its labels are {', '.join(labels.values())}. "
            f"Give one whose config.json has the labels {', '.join(_LABELS)}."
        )
    return [places[label] for label in _LABELS]
