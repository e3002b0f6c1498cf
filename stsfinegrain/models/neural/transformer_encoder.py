"""An `Encoder` that runs any Hugging Face network through transformers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from stsfinegrain.errors import import_extra
from stsfinegrain.models.neural import hub, pretrained, windows
from stsfinegrain.models.neural.encoder import Encoding, overlaps, word_spans
from stsfinegrain.models.neural.output_cache import outputs_of
from stsfinegrain.models.neural.snapshots import Snapshot
from stsfinegrain.preprocessing.pairs import Sentence

DEPTHS = (1 / 2, 3 / 4, 1)  # layers 6, 9 and 12 of twelve
open_network = lru_cache(maxsize=4)(pretrained.load_network)


@dataclass(frozen=True)
class TransformerEncoder:
    """Gives words at three depths. The sentence is the mean of the last layer, or LaBSE's pooler.

    A long text is read in windows, unless `truncate`. With `cached`, encodings are kept on disk,
    and the network is opened only for a text that is not there.
    """

    snapshot: Snapshot
    prefix: str = ""
    truncate: bool = False
    cached: bool = False

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoding]:
        """Encode each distinct text once, in batches of like length."""
        keys = [(s.text, tuple(map(tuple, word_spans(s).tolist()))) for s in sentences]
        distinct = list(dict.fromkeys(keys))
        found = outputs_of(
            self.snapshot,
            [(self.prefix, self.truncate, *key) for key in distinct],
            lambda missing: self._compute([distinct[at] for at in missing]),
            cached=self.cached,
        )
        by_key = {key: Encoding(*arrays) for key, arrays in zip(distinct, found, strict=True)}
        return [by_key[key] for key in keys]

    def _compute(self, texts: list[tuple[str, Any]]) -> Iterator[tuple[int, Encoding]]:
        network, tokenizer = open_network(self.snapshot)
        limit = tokenizer.model_max_length
        wholes = [windows.tokenize(tokenizer, text, prefix=self.prefix) for text, _ in texts]
        if self.truncate:
            pretrained.warn_of_cuts([len(whole.sides) for whole in wholes], limit, "texts")
            wholes = [windows.truncate(whole, limit) for whole in wholes]
        parts = [windows.split(whole, limit) for whole in wholes]
        forward = partial(_forward, network, self.snapshot.name in hub.POOLED)
        for at, outputs in windows.run(forward, parts, tokenizer.pad_token_id):
            yield at, _pool(np.array(texts[at][1], int).reshape(-1, 2), parts[at], outputs)


def _forward(network: Any, has_pooler: bool, inputs: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Return each row's vector, and its pieces' vectors by layer."""
    inputs = {name: values.to(network.device) for name, values in inputs.items()}
    outputs = network(**inputs, output_hidden_states=True)
    layers = [outputs.hidden_states[round(d * (len(outputs.hidden_states) - 1))] for d in DEPTHS]
    real = inputs["attention_mask"][..., None]
    mean = (layers[-1] * real).sum(dim=1) / real.sum(dim=1).clip(min=1)
    wholes = outputs.pooler_output if has_pooler else mean
    states = import_extra("torch", "neural").stack(layers, dim=1)
    return list(zip(wholes.cpu().numpy(), states.cpu().numpy(), strict=True))


def _pool(words: np.ndarray, parts: list[windows.Window], outputs: Iterator[Any]) -> Encoding:
    """Average the windows' vectors, and each word's pieces, in whichever window they are."""
    wholes, sums, counts = [], np.float32(0), np.float32(0)
    for window, (whole, states) in zip(parts, outputs, strict=True):
        pieces = overlaps(words, window.spans)
        wholes.append(whole)
        sums += pieces @ states[:, : len(window.spans)]
        counts += pieces.sum(axis=1, keepdims=True)
    return Encoding(np.mean(wholes, axis=0), sums / np.maximum(counts, 1))
