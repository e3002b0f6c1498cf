"""Texts as the networks read them, and batches of such."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity
from torch.nn.utils.rnn import pad_sequence

from scorers.networks import Comparer, Encoder, spread
from stsfinegrain.models.general.networks import (
    FIRST,
    LAST,
    PREPROCESSOR,
    OnnxEncoder,
    match_keys,
    spelling_grid,
)

_BATCHES_PER_SORT = 4
_MOST_PIECES = 130


class Text(NamedTuple):
    """`sizes` has the number of pieces of each word."""

    words: tuple[str, ...]
    keys: list[str]
    rarities: np.ndarray
    ids: list[int]
    sizes: list[int]

    @property
    def fits(self) -> bool:
        """Whether it has a word, and fits one of the encoder's windows."""
        return 2 < len(self.ids) <= _MOST_PIECES


def prepare(texts: Iterable[str], reader: OnnxEncoder) -> dict[str, Text]:
    distinct, prepared = list(dict.fromkeys(texts)), {}
    for text, sentence in zip(distinct, PREPROCESSOR.sentences(distinct), strict=True):
        pieces = list(map(reader.pieces, sentence.words))
        ids = [FIRST, *(piece for word in pieces for piece in word), LAST]
        rarities = sentence.rarities.astype(np.float32)
        prepared[text] = Text(
            sentence.words, match_keys(sentence), rarities, ids, [*map(len, pieces)]
        )
    return prepared


def encode(encoder: Encoder, texts: Sequence[Text]) -> tuple[Tensor, Tensor]:
    """Return the mean last state of each text, and of all their words in one run."""
    lengths = torch.tensor([len(text.ids) for text in texts])
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    sizes = np.array([size for text in texts for size in (1, *text.sizes, 1)])
    is_word = np.array([bool(w) for text in texts for w in ("", *text.words, "")])
    owners = torch.tensor(np.repeat(is_word.cumsum() * is_word, sizes))
    return encoder(torch.tensor([i for text in texts for i in text.ids]), mask, owners)


def compare(
    comparer: Comparer, texts: Sequence[Text], sentences: Tensor, words: Tensor, links: np.ndarray
) -> tuple[Tensor, Tensor]:
    """Return the score and the conflicts' logits, and the cosine, for each two encoded texts."""

    def hashed(items: Sequence[str]) -> Tensor:
        return torch.tensor([hash(item) or 1 for item in items])

    parts = [(torch.tensor(t.rarities), hashed(t.keys), hashed(t.words)) for t in texts]
    lengths = torch.tensor([len(text.words) for text in texts])
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    rows = [spread(words, mask), *(pad_sequence(list(x), True) for x in zip(*parts, strict=True))]
    a, b = ([x[at, : lengths[at].max()] for x in rows] for at in torch.tensor(links.T))
    spelling = np.zeros((len(links), a[1].shape[1], b[1].shape[1]), np.float32)
    for grid, (i, j) in zip(spelling, links, strict=True):
        grid[: len(texts[i].keys), : len(texts[j].keys)] = spelling_grid(
            texts[i].keys, texts[j].keys
        )
    cosines = cosine_similarity(*sentences.float()[torch.tensor(links.T)])
    score, *evidence, _, _ = comparer(a, b, cosines, torch.tensor(spelling))
    return torch.cat([score[:, None], torch.cat(evidence, dim=1).amax(dim=1)], 1), cosines


def by_length(
    lengths: np.ndarray, costs: np.ndarray, budget: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Shuffle the items' numbers into batches that cost about `budget`, of roughly one length."""
    for chunk in within(random.permutation(len(costs)), costs, budget * _BATCHES_PER_SORT):
        size = costs[chunk].sum() // _BATCHES_PER_SORT + 1
        batches = within(chunk[np.argsort(lengths[chunk])], costs, size)
        yield from (batches[at] for at in random.permutation(len(batches)))


def within(items: np.ndarray, costs: np.ndarray, budget: int) -> list[np.ndarray]:
    """Cut a run of items wherever their cost passes a multiple of the budget."""
    return np.split(items, np.flatnonzero(np.diff(costs[items].cumsum() // budget)) + 1)
