"""Fitting a head to pairs that no network has learned from, and its figures on others."""

import random
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus

from scorers import choices, material
from scorers.overlap import is_tested
from scorers.own_pairs import CONFLICTS
from stsfinegrain.models.general.model import Head

_WEIGHTS = {"found": 1, "written": 0.15, "natural": 2, "unrelated": 0.5, "copies": 2}
_WEIGHTS["long"] = 15  # they are few, and have lengths that no other pair has
_WEIGHTS["translated"] = 3  # of the found pairs, few say the same in other words
_WEIGHTS |= {"everyday": 1, "reworded": 1, "intents": 0}  # of the right answers
_NATURAL = ("wire-news", "translated-reviews", "requests", "short-sentences")
_LONG_SIZES = [60, 100, 150, 250] * 30 + [500, 900, 1500] * 10  # words
_HIDDEN, _NETWORKS, _STEPS = 32, 3, 500
_PENALTY = 0.01
# The weights of putting a right answer above each wrong one, and a paraphrase above a conflict.
_RANKING = {"everyday": 0.1, "reworded": 0.03, "intents": 0.1, "written": 0.03, "natural": 0.03}


class Example(NamedTuple):
    """`source` is a key of `_WEIGHTS`, and `group` numbers the pairs of one anchor or question.

    A wrong answer's `score` is NaN.
    """

    a: str
    b: str
    score: float
    kind: str
    source: str
    name: str
    group: int = -1
    method: str = ""


@cache
def examples(part: str, step: int = 1) -> list[Example]:
    """Return a part's found and written pairs, and unrelated, long and equal ones of those.

    Where each costs a second, only every `step`th is taken, but for the found pairs of `head`.
    """
    chance, found = random.Random(0), material.found(part)[:: 1 if part == "head" else step]
    rows = [Example(*material.labelled(p), "found", p.kind, method=p.method) for p in found]
    for number, group in enumerate(material.written(part)[::step]):
        source = "natural" if group.file in _NATURAL + material.USUAL else "written"
        rows += [Example(*pair, source, group.file, number) for pair in group.variants]
    for ask in (choices.everyday, choices.reworded, choices.intents):
        for number, (question, answer, wrong) in enumerate(ask(part)[::step], len(rows) * 10):
            own = ask.__name__, ask.__name__, number
            rows.append(Example(question, answer, material.SAME, "answer", *own))
            rows += [Example(question, text, np.nan, "wrong", *own) for text in wrong]
    unrelated = [
        *material.unrelated(found, 400 // step, chance),
        *material.short_words(150 // step, chance),
        *material.random_words(found, 200 // step, chance),
    ]
    rows += [
        Example(*p[:3], "same", "translated", "lines") for p in material.translations(part)[::step]
    ]
    rows += [
        Example(*pair, "unrelated", "unrelated") for pair in unrelated if not is_tested(*pair[:2])
    ]
    long = material.long_pairs(found, _LONG_SIZES[:: 2 * step - 1], chance)
    rows += [Example(*pair, "long", "long") for pair in long]
    copies = [pair.a for pair in found if pair.method != "passages"][:: 15 * step]
    return rows + [Example(text, text, 5.0, "same", "copies", "copies") for text in copies]


def fit_head(features: np.ndarray, rows: list[Example]) -> Head:
    """Fit the mean of a few small networks, and stretch it to the spread of the found labels.

    Least squares alone would leave both ends of the scale unused.
    """
    means, spreads = features.mean(axis=0), features.std(axis=0) + 1e-9
    inputs = (features - means) / spreads
    fitted = [_fit_network(inputs, rows, seed) for seed in range(_NETWORKS)]
    first, intercepts, outputs = map(np.concatenate, zip(*fitted, strict=True))
    found = [at for at, row in enumerate(rows) if row.source == "found"]
    gold = np.array([rows[at].score for at in found])
    raw = np.tanh(inputs[found] @ first.T + intercepts) @ outputs
    slope, hidden, no_sum = gold.std() / raw.std(), first / spreads, (np.zeros(len(means)), 0.0)
    output = slope * outputs, float(gold.mean() - slope * raw.mean())
    return Head(*no_sum, hidden, intercepts - hidden @ means, *output, 0.0)


def _fit_network(inputs: np.ndarray, rows: list[Example], seed: int) -> list[np.ndarray]:
    torch.manual_seed(seed)
    better, worse = _rivals(rows)
    sources = [rows[at].source for at in worse]
    counts = Counter(sources)
    ranking = torch.tensor([_RANKING[source] / counts[source] for source in sources])
    gold = np.array([row.score for row in rows])
    importance = np.isfinite(gold) * [_WEIGHTS.get(r.method, _WEIGHTS[r.source]) for r in rows]
    x, y, weights = (
        torch.tensor(v).float()
        for v in (inputs, np.nan_to_num(gold), importance / importance.sum())
    )
    first, last = nn.Linear(x.shape[1], _HIDDEN), nn.Linear(_HIDDEN, 1)
    last.bias.data += weights @ y
    optimizer = torch.optim.Adam([*first.parameters(), *last.parameters()], 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for _ in range(_STEPS):
        scores = last(first(x).tanh())[:, 0]
        loss = (
            weights @ (scores - y).square()
            + ranking @ softplus(3 * (scores[worse] - scores[better]))
            + _PENALTY * (first.weight.square().sum() + last.weight.square().sum())
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    parts = first.weight, first.bias, last.weight[0]
    return [part.detach().double().numpy() for part in parts]


def _rivals(rows: list[Example]) -> np.ndarray:
    """Return the numbers of each right answer, paraphrase or inference, and of each wrong one."""
    groups: dict[int, list[int]] = {}
    for at, row in enumerate(rows):
        groups.setdefault(row.group, []).append(at)
    del groups[-1]
    return np.transpose(
        [
            (better, worse)
            for group in groups.values()
            for better in group
            if rows[better].kind in ("para", "answer") or rows[better].name == "inferences"
            if rows[better].kind not in CONFLICTS and rows[better].score >= 3
            for worse in group
            if rows[worse].kind in (*CONFLICTS, "wrong")
        ]
    )


def figures(scores: np.ndarray, rows: list[Example]) -> dict[str, float]:
    """Return r and the RMSE by source, r by kind of found text, and the scale's marks."""
    _, _, gold, kinds, sources, names, _, methods = map(np.array, zip(*rows, strict=True))
    scores, found = scores.clip(0, 5), {}
    for source in ("found", "natural", "written", "long"):
        at = sources == source
        found[f"r, {source}"] = np.corrcoef(scores[at], gold[at])[0, 1]
        found[f"RMSE, {source}"] = np.sqrt(np.mean((scores - gold)[at] ** 2))
    for name in np.unique(names[sources == "found"]):
        at = (sources == "found") & (names == name)
        found[f"r, {name}"] = np.corrcoef(scores[at], gold[at])[0, 1]
    better, worse = _rivals(rows)
    for source in ("everyday", "reworded", "intents"):
        at = sources[better] == source
        beaten = np.unique(better[at & (scores[better] <= scores[worse])])
        found[f"top-1, {source}"] = 1 - len(beaten) / len(np.unique(better[at]))
    better, worse = (side[sources[worse] == "written"] for side in (better, worse))
    is_conflict = np.isin(kinds, CONFLICTS) & (sources == "written")
    found |= {
        "paraphrases above conflicts": np.mean(scores[better] > scores[worse]),
        "conflicts at 4 or more": np.mean(scores[is_conflict] >= 4),
        "mean of found pairs that say the same": scores[
            (sources == "found") & (gold >= 4.8)
        ].mean(),
        "mean of translations": scores[(methods == "translated") & (gold >= 4.5)].mean(),
        "mean of long translations": scores[(sources == "long") & (gold >= 4.8)].mean(),
        "mean of written paraphrases": scores[np.unique(better)].mean(),
        "mean of unrelated pairs": scores[sources == "unrelated"].mean(),
    }
    return {name: round(float(value), 3) for name, value in found.items()}
