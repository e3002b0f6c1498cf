"""Teaching the networks to score pairs, while the encoder keeps to its teachers."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize, softplus

from scorers import material
from scorers.batches import Text, by_length, compare, encode, prepare
from scorers.distil import Lessons
from scorers.fitting import optimize
from scorers.material import Bundle
from scorers.networks import OUTPUTS, Comparer, Encoder
from scorers.own_pairs import CONFLICTS, Labelled
from stsfinegrain.models.general.networks import OnnxEncoder

_EPOCHS = 3
_RATES = 1.6e-4, 1.5e-3  # of the encoder and the comparer
_PIECES_PER_BATCH = 1600
_TEACHERS = 0.7  # how strongly the encoder keeps to them, or it would forget what no pair shows
_COSINE = 0.1  # how strongly the cosine of two texts' vectors must follow their score
_RETRIEVAL, _TEMPERATURE = 0.3, 0.07  # how strongly a text must find its like among the batch's
_LOOKALIKE, _MARGIN = 1.0, 1.5  # how strongly, and how far, it must be under the right answer
_RANDOM_SHARE = 0.08


def tune(encoder: Encoder, reader: OnnxEncoder, lessons: Lessons, checkpoint: Path) -> Comparer:
    """Train the encoder and a new comparer, on the texts that fit one window."""
    torch.manual_seed(0)
    comparer, shuffler, batches = Comparer(), np.random.default_rng(0), []
    epochs = bundles()
    texts = prepare((t for epoch in epochs for b in epoch for p in b for t in p[:2]), reader)
    for epoch in epochs:
        kept = [b for b in epoch if all(texts[t].fits for t in _texts(b))]
        sizes = [[len(texts[t].ids) for t in _texts(bundle)] for bundle in kept]
        lengths, costs = (np.array(list(map(measure, sizes))) for measure in (max, sum))
        numbers = by_length(lengths, costs, _PIECES_PER_BATCH, shuffler)
        batches += [[kept[at] for at in batch] for batch in numbers]

    def loss_of(batch: list[Bundle]) -> Tensor:
        pairs = [pair for bundle in batch for pair in bundle]
        own, links = numbered(pairs, texts)
        states = encode(encoder, own)
        sentences, words = encoder.to_sentence(states[0]).float(), encoder.to_words(states[1])
        firsts = np.cumsum([0, *map(len, batch)])[:-1]
        count = int(_RANDOM_SHARE * len(pairs)) + 1
        far = _far_apart(links[firsts], sentences.detach(), count, shuffler)
        wanted = torch.cat([targets(pairs), torch.zeros(len(far), OUTPUTS)])
        wanted[len(pairs) :, 0] = 0.15
        outputs, cosines = compare(comparer, own, sentences, words, np.vstack([links, far]))
        known, scores = wanted[:, 0].isfinite(), outputs[:, 0].float()
        lookalikes = np.flatnonzero(~known)
        answers = np.repeat(firsts, list(map(len, batch)))[lookalikes]
        leads = scores[answers].detach() - scores[lookalikes]
        alike = np.array([b[0].score >= 2.8 and b[0].kind not in CONFLICTS for b in batch])
        return (
            pair_loss(outputs[known].float(), wanted[known])
            + _LOOKALIKE * softplus(_MARGIN - leads, beta=2).sum() / len(pairs)
            + _COSINE * (5 * cosines[known] - wanted[known, 0]).square().mean()
            + _RETRIEVAL * _retrieval_loss(sentences, links[firsts], links[lookalikes, 1], alike)
            + _TEACHERS * lessons.loss(encoder, own, *states)
        )

    optimize([encoder, comparer], _RATES, batches, loss_of, checkpoint)
    return comparer


@cache
def bundles() -> list[list[Bundle]]:
    """Return the labelled pairs of each epoch."""
    return [material.epoch(random.Random(seed)) for seed in range(_EPOCHS)]


def _texts(bundle: Bundle) -> set[str]:
    return {text for pair in bundle for text in pair[:2]}


def numbered(pairs: Sequence[Labelled], texts: dict[str, Text]) -> tuple[list[Text], np.ndarray]:
    """Return the pairs' distinct texts, and each pair as two numbers of those."""
    numbers: dict[str, int] = {}
    links = [[numbers.setdefault(text, len(numbers)) for text in pair[:2]] for pair in pairs]
    return [texts[text] for text in numbers], np.array(links)


def targets(pairs: Sequence[Labelled]) -> Tensor:
    """Return each pair's score, and whether it has each conflict, or NaN where that is unknown."""
    rows = [
        [score, *(np.nan if kind in ("x", "real") else kind == name for name in CONFLICTS)]
        for _, _, score, kind in pairs
    ]
    return torch.tensor(rows, dtype=torch.float32)


def pair_loss(outputs: Tensor, wanted: Tensor) -> Tensor:
    """Squared error of the score, and cross-entropy of the conflicts where they are known."""
    conflicts = binary_cross_entropy_with_logits(
        outputs[:, 1:].clamp(min=-30), wanted[:, 1:].nan_to_num(), reduction="none"
    )
    errors = (outputs[:, 0] - wanted[:, 0]).square()
    return errors.mean() + (conflicts * wanted[:, 1:].isfinite()).sum(dim=1).mean()


def _far_apart(
    links: np.ndarray, sentences: Tensor, count: int, shuffler: np.random.Generator
) -> np.ndarray:
    """Pair texts of two bundles, unless their vectors are close."""
    first, second = shuffler.integers(len(links), size=(2, count))
    found = np.column_stack([links[first, 0], links[second, 1]])[first != second]
    units = normalize(sentences)
    return found[((units[found[:, 0]] * units[found[:, 1]]).sum(dim=1) < 0.35).numpy()]


def _retrieval_loss(
    sentences: Tensor, links: np.ndarray, lookalikes: np.ndarray, alike: np.ndarray
) -> Tensor:
    if not alike.any():
        return torch.zeros(())
    units, rows, losses = normalize(sentences), np.flatnonzero(alike), []
    for asked, answers in (links.T, links.T[::-1]):
        logits = units[asked[rows]] @ units[np.concatenate([answers, lookalikes])].T
        losses.append(cross_entropy(logits.float() / _TEMPERATURE, torch.tensor(rows)))
    return sum(losses) / 2
