"""A frozen encoder's view of a sentence: a vector for the whole, and one for each word."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.errors import InputError, import_extra
from stsfinegrain.preprocessing.pairs import Sentence

_DEPTHS = (1 / 2, 3 / 4, 1)  # layers 6, 9 and 12 of twelve
_BATCH = 16


class States(NamedTuple):
    """The mean of the last layer, and the words' vectors by layer. A cut-off word has zeros."""

    sentence: np.ndarray
    words: np.ndarray


def encode(network: Any, tokenizer: Any, sentences: Sequence[Sentence]) -> dict[str, States]:
    """Encode each distinct text once, in batches of like length."""
    if not tokenizer.is_fast:
        raise InputError("This encoder's tokenizer gives no offsets. Choose one with a fast one.")
    by_text = {sentence.text: sentence for sentence in sentences}
    texts = sorted(by_text, key=lambda text: (len(tokenizer.tokenize(text)), text))
    batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
    return {
        text: States(states[-1].mean(axis=0), _word_shares(by_text[text], offsets) @ states)
        for batch in batches
        for text, (states, offsets) in zip(batch, _run(network, tokenizer, batch), strict=True)
    }


def _run(network: Any, tokenizer: Any, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each text's pieces: their vectors by layer, and where they stand in the text."""
    torch = import_extra("torch", "neural")
    inputs = tokenizer(
        texts, padding=True, truncation=True, return_offsets_mapping=True, return_tensors="pt"
    )
    offsets, real = inputs.pop("offset_mapping").numpy(), inputs["attention_mask"].bool().numpy()
    with torch.inference_mode():
        layers = network(**inputs.to(network.device), output_hidden_states=True).hidden_states
    chosen = [layers[round(depth * (len(layers) - 1))] for depth in _DEPTHS]
    states = torch.stack(chosen, dim=1).cpu().numpy()
    return ((states[i][:, real[i]], offsets[i][real[i]]) for i in range(len(texts)))


def _word_shares(sentence: Sentence, offsets: np.ndarray) -> np.ndarray:
    """Return a row for each word that averages the pieces which overlap it."""
    analysis = sentence.batch.analyses[sentence.index]
    spans, end = [], 0
    for piece in analysis.pieces:
        start = analysis.text.index(piece, end)
        spans.append((start, end := start + len(piece)))
    words = np.array([spans[i] for i in analysis.kept]).reshape(-1, 2)
    overlaps = (offsets[:, 0] < words[:, 1:]) & (offsets[:, 1] > words[:, :1])
    return (overlaps / overlaps.sum(axis=1, keepdims=True).clip(min=1)).astype(np.float32)
