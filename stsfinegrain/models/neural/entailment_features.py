"""Features from a frozen model of natural language inference, which reads both texts at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.models.ensemble.feature_sets import Description
from stsfinegrain.models.neural import hub, windows
from stsfinegrain.models.neural.network_features import NetworkFeatures
from stsfinegrain.models.neural.output_cache import Arrays, outputs_of
from stsfinegrain.models.neural.snapshots import Snapshot, pin
from stsfinegrain.models.neural.transformer_encoder import open_network
from stsfinegrain.preprocessing.pairs import Pair

LABELS = ("entailment", "neutral", "contradiction")
_DEPTH = 5 / 6  # layer 10 of twelve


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
        return [f"{self.label}.{label}_{kind}" for kind in kinds for label in LABELS]

    def describe_batch(self, pairs: Sequence[Pair]) -> Iterator[Description]:
        snapshot = pin(self.encoder)
        texts = [(x.text, y.text) for p in pairs for x, y in ((p.a, p.b), (p.b, p.a))]
        found = outputs_of(
            snapshot,
            [(*both, _DEPTH) for both in texts] if self.states else texts,
            lambda missing: _infer(snapshot, [texts[at] for at in missing], self.states),
            cached=self.cached,
        )
        for one_way, other_way in zip(found[::2], found[1::2], strict=True):
            logits, *states = map(np.array, zip(one_way, other_way, strict=True))
            logits = logits - logits.mean(axis=1, keepdims=True, dtype=float)
            chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
            row = Description(np.hstack([_ends(logits), logits.mean(axis=0), _ends(chances)]))
            yield row._replace(states=_ends(states[0])) if self.states else row


def _ends(both_ways: np.ndarray) -> np.ndarray:
    return np.hstack([both_ways.min(axis=0), both_ways.max(axis=0)])


def _infer(
    snapshot: Snapshot, texts: list[tuple[str, str]], with_state: bool
) -> Iterator[tuple[int, Arrays]]:
    """Yield the logits for each premise and hypothesis, and the latter's mean hidden state."""
    network, tokenizer = open_network(snapshot, "own")
    order = _label_order(network.config.id2label, snapshot.name)
    limit = tokenizer.model_max_length
    parts = [windows.split(windows.tokenize(tokenizer, *both), limit) for both in texts]
    for at, outputs in windows.run(partial(_forward, network), parts, tokenizer.pad_token_id):
        by_window = []
        for window, (logits, states) in zip(parts[at], outputs, strict=True):
            hypothesis = states[np.flatnonzero(window.sides == 1)]
            by_window.append((logits[order], hypothesis.sum(axis=0) / max(1, len(hypothesis))))
        logits, state = (np.mean(found, axis=0) for found in zip(*by_window, strict=True))
        yield at, [logits, state] if with_state else [logits]


def _forward(network: Any, inputs: dict[str, Any]) -> list[tuple[np.ndarray, np.ndarray]]:
    inputs = {name: values.to(network.device) for name, values in inputs.items()}
    outputs = network(**inputs, output_hidden_states=True)
    states = outputs.hidden_states[round(_DEPTH * (len(outputs.hidden_states) - 1))]
    return list(zip(outputs.logits.cpu().numpy(), states.cpu().numpy(), strict=True))


def _label_order(labels: dict[int, str], name: str) -> list[int]:
    places = {label.lower(): place for place, label in labels.items()}
    if places.keys() != set(LABELS):
        raise InputError(
            f"'{name}' is no entailment model: its labels are {', '.join(labels.values())}. "
            f"Give one whose config.json has the labels {', '.join(LABELS)}."
        )
    return [places[label] for label in LABELS]
