"""Teaching the networks to score pairs."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from scorers import material
from scorers.batches import Text, by_length, compare, encode, prepare, within
from scorers.material import Bundle
from scorers.networks import OUTPUTS, Comparer, Encoder
from scorers.own_pairs import CONFLICTS, Labelled
from stsfinegrain.io.atomic import replacing
from stsfinegrain.models.general.networks import OnnxEncoder

# Of the encoder and the comparer. More passes, or higher rates, make them forget what they knew.
_RATES = 6e-5, 6e-4
_PIECES_PER_BATCH, _MOST_PIECES = 1600, 130
_COSINE = 0.15  # how strongly the cosine of two texts' vectors must follow their score
_RETRIEVAL, _TEMPERATURE = 0.3, 0.07  # how strongly a text must find its like among the batch's
_RANDOM_SHARE = 0.08
_WARM_UP = 0.04
_STEPS_PER_CHECKPOINT = 100


def tune(encoder: Encoder, comparer: Comparer, reader: OnnxEncoder, checkpoint: Path) -> None:
    """Train both networks in one pass over the texts that fit one window."""
    every, shuffler = material.epoch(random.Random(0)), np.random.default_rng(0)
    dev = list(map(material.labelled, material.found("dev")))
    texts = prepare((t for b in [*every, dev] for p in b for t in p[:2]), reader)

    def fitting(pairs: Bundle) -> Bundle:
        return [p for p in pairs if all(2 < len(texts[t].ids) <= _MOST_PIECES for t in p[:2])]

    kept = list(filter(None, map(fitting, every)))
    sizes = [[len(texts[t].ids) for t in {t for p in b for t in p[:2]}] for b in kept]
    lengths, costs = (np.array(list(map(measure, sizes))) for measure in (max, sum))
    numbers = by_length(lengths, costs, _PIECES_PER_BATCH, shuffler)
    batches = [[kept[at] for at in batch] for batch in numbers]

    def loss_of(bundles: list[Bundle]) -> Tensor:
        pairs = [pair for bundle in bundles for pair in bundle]
        own, links = numbered(pairs, texts)
        sentences, words = encode(encoder, own)
        firsts = links[np.cumsum([0, *map(len, bundles)])[:-1]]
        far = _far_apart(firsts, sentences.detach(), int(_RANDOM_SHARE * len(pairs)) + 1, shuffler)
        wanted = torch.cat([targets(pairs), torch.zeros(len(far), OUTPUTS)])
        wanted[len(pairs) :, 0] = 0.15
        outputs, cosines = compare(comparer, own, sentences, words, np.vstack([links, far]))
        alike = np.array([b[0].score >= 2.8 and b[0].kind not in CONFLICTS for b in bundles])
        return (
            pair_loss(outputs, wanted)
            + _COSINE * (5 * cosines - wanted[:, 0]).square().mean()
            + _RETRIEVAL * _retrieval_loss(sentences, firsts, alike)
        )

    @torch.no_grad()
    def report() -> None:
        pairs = sorted(fitting(dev), key=lambda pair: len(pair.a + pair.b))
        costs, found = np.array([len(pair.a + pair.b) for pair in pairs]), []
        for rows in within(np.arange(len(pairs)), costs, 6000):
            own, links = numbered([pairs[at] for at in rows], texts)
            outputs, cosines = compare(comparer, own, *encode(encoder, own), links)
            found.append(torch.stack([outputs[:, 0], cosines]))
        r = np.corrcoef([pair.score for pair in pairs], torch.cat(found, dim=1))[0]
        print(f"held-out found pairs: r = {r[1]:.4f}, and {r[2]:.4f} by the cosine", flush=True)

    optimize([encoder, comparer], _RATES, batches, loss_of, checkpoint)
    report()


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


def _retrieval_loss(sentences: Tensor, links: np.ndarray, alike: np.ndarray) -> Tensor:
    if not alike.any():
        return torch.zeros(())
    units = normalize(sentences)
    logits, rows = units[links[:, 0]] @ units[links[:, 1]].T / _TEMPERATURE, np.flatnonzero(alike)
    return sum(cross_entropy(grid[rows], torch.tensor(rows)) for grid in (logits, logits.T)) / 2


def optimize(
    networks: Sequence[nn.Module],
    rates: Sequence[float],
    batches: Sequence,
    loss_of: Callable[..., Tensor],
    checkpoint: Path,
) -> None:
    """Take a step for each batch, resuming from the checkpoint, which ends with the result."""
    groups = [{"params": list(n.parameters())} for n in networks]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, betas=(0.9, 0.98), fused=True)
    parts, done, losses, started = [*networks, optimizer], 0, [], time.monotonic()
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step, batch in enumerate(batches[done:], done + 1):
        share = step / len(batches)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min(share / _WARM_UP, 1.001 - share)
        loss = loss_of(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(
            [w for g in groups for w in g["params"]], 1.0, error_if_nonfinite=True
        )
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % _STEPS_PER_CHECKPOINT == 0 or step == len(batches):
            with replacing(checkpoint) as temporary:
                torch.save([step, *(part.state_dict() for part in parts)], temporary)
            seconds, mean = time.monotonic() - started, np.mean(losses[-_STEPS_PER_CHECKPOINT:])
            print(f"{step} of {len(batches)} in {seconds:.0f} s, loss {mean:.4f}", flush=True)
