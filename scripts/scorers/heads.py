"""Step 6: fit a head, mostly to pairs that no network has learned from."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import nn
from torch.nn.functional import softplus

from scorers import material, open_sources
from scorers.overlap import is_tested
from scorers.own_pairs import CONFLICTS, Group
from stsfinegrain.models.general.features import NAMES, OVERLAPS
from stsfinegrain.models.general.model import Head

_FALLING = re.compile(r"\.(neutral|contradiction)_")
_FOR_HIDDEN_LAYER = re.compile(r"\.(entailment_|neutral_|contradiction_|cosine$|last.matched_all)")
_TRANSLATIONS = 500  # pairs, half of them for the head and half for `dev`
_NATURAL = ("wire-news", "translated-reviews", "requests")
# The other files go against overlap on purpose, and would teach a head to punish it.
_WEIGHTS = {
    "wire-news": 20, "translated-reviews": 60, "requests": 5, "short-sentences": 10,
    "translations": 30, "open-neighbours": 10, "trained": 10,
}  # fmt: skip
_HIDDEN, _NETWORKS, _STEPS = 32, 3, 400
# These four were chosen on the `dev` part.
_LEEWAY = 0.8
_OVERLAP_PENALTY, _NETWORK_PENALTY = 0.1, 0.003
_RANKING = 1.0  # the weight of putting a paraphrase above a conflict
_ENDS = 0.2, material.TRANSLATION  # the mean scores of random pairs and of translations


class Example(NamedTuple):
    a: str
    b: str
    score: float
    kind: str
    file: str
    group: int


def examples(groups: list[Group], part: str) -> list[Example]:
    """Return a part's pairs, unrelated ones made of them, and pairs of open translations.

    The head also gets the training part's pairs of real sentences, which are few.
    """
    chosen = [group for group in groups if group.part == part]
    written = [Example(*p, group.file, n) for n, group in enumerate(chosen) for p in group.pairs]
    made = (
        p
        for p in material.made_by_rule(
            [g for g in chosen if g.file not in (*_NATURAL, "short-sentences")], random.Random(0)
        )
        if p.kind == "none"
    )
    trained = (p for g in groups if g.part == "train" for p in g.pairs if p.kind == "real")
    half = _translations()[part == "dev" :: 2]
    return [
        *written,
        *(Example(*pair, "by-rule", -1) for pair in made),
        *(Example(*pair, "trained", -1) for pair in trained if part == "head"),
        *(Example(a, b, material.TRANSLATION, "translation", "translations", -1) for a, b in half),
    ]


def _translations() -> list[list[str]]:
    """Pair versions of which neither is the first, since the networks have not seen those."""
    chance, groups = random.Random(1), [g for g in open_sources.translations() if len(g) > 2]
    chance.shuffle(groups)
    pairs = [chance.sample(group[1:], 2) for group in groups[:_TRANSLATIONS]]
    return [pair for pair in pairs if not is_tested(*pair)]


def fit_head(features: np.ndarray, rows: list[Example], names: Sequence[str]) -> Head:
    """Fit a sum to the natural pairs, and the mean of a few small networks to all the pairs."""
    _, _, gold, kinds, files, _ = map(np.array, zip(*rows, strict=True))
    weights = np.zeros(len(names))
    used = [at for at, name in enumerate(names) if name in OVERLAPS or name not in NAMES]
    natural = (kinds == "real") | np.isin(files, _NATURAL)
    weights[used] = monotonic_fit(
        features[natural][:, used],
        gold[natural],
        [names[i] for i in used],
        _OVERLAP_PENALTY,
    )

    used = [at for at, name in enumerate(names) if name in NAMES or _FOR_HIDDEN_LAYER.search(name)]
    means, spreads = features.mean(axis=0), features.std(axis=0)
    inputs = ((features - means) / spreads)[:, used]
    fitted = [_fit_network(inputs, rows, seed) for seed in range(_NETWORKS)]
    first, intercepts, outputs = map(np.concatenate, zip(*fitted, strict=True))
    hidden = np.zeros((len(first), len(names)))
    hidden[:, used] = first / spreads[used]
    intercepts -= hidden @ means
    return Head(
        *_on_scale(weights, features, files),
        hidden,
        intercepts,
        *_on_scale(outputs, np.tanh(features @ hidden.T + intercepts), files),
        _LEEWAY,
    )


def _on_scale(
    weights: np.ndarray, inputs: np.ndarray, files: np.ndarray
) -> tuple[np.ndarray, float]:
    """Stretch a sum to the `_ENDS`, since least squares leaves both ends of the scale unused."""
    ends = [(inputs[files == name] @ weights).mean() for name in ("by-rule", "translations")]
    slope, intercept = np.polyfit(ends, _ENDS, 1)
    return slope * weights, float(intercept)


def _fit_network(inputs: np.ndarray, rows: list[Example], seed: int) -> list[np.ndarray]:
    """Return the hidden layer's weights and intercepts, and the output's weights."""
    torch.manual_seed(seed)
    _, _, gold, kinds, files, _ = map(np.array, zip(*rows, strict=True))
    is_wrong = np.isin(kinds, CONFLICTS) | (files == "short-sentences") & (kinds == "rel")
    better, worse = np.nonzero(_rivals(rows) & is_wrong)
    importance = np.array([_WEIGHTS.get(file, 1) for file in files])
    x, y, weights = (
        torch.tensor(v).float() for v in (inputs, gold, importance / importance.mean())
    )
    first, last = nn.Linear(x.shape[1], _HIDDEN), nn.Linear(_HIDDEN, 1)
    last.bias.data += y.mean()
    optimizer = torch.optim.Adam([*first.parameters(), *last.parameters()], 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for _ in range(_STEPS):
        scores = last(first(x).tanh())[:, 0]
        loss = (
            (weights * (scores - y).square()).mean()
            + _RANKING * softplus(scores[worse] - scores[better], beta=3).mean()
            + _NETWORK_PENALTY * (first.weight.square().sum() + last.weight.square().sum())
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return [part.detach().double().numpy() for part in (first.weight, first.bias, last.weight[0])]


def _rivals(rows: list[Example]) -> np.ndarray:
    """Tell for each two pairs whether the first is a paraphrase, and both have one anchor."""
    _, _, gold, kinds, _, groups = map(np.array, zip(*rows, strict=True))
    return (groups[:, None] == groups) & ((kinds == "para") & (gold >= 4.5))[:, None]


def monotonic_fit(
    features: np.ndarray, scores: np.ndarray, names: Sequence[str], penalty: float
) -> np.ndarray:
    """Return the weights of a ridge regression in which none opposes what its feature means.

    The penalty spreads the weight over features that agree, which carries over to other text.
    """
    signs = np.array([-1 if _FALLING.search(name) else 1 for name in names])
    scales = signs / (features.std(axis=0) + 1e-9)
    return Ridge(penalty * len(scores), positive=True).fit(features * scales, scores).coef_ * scales


def figures(scores: np.ndarray, rows: list[Example]) -> dict[str, float]:
    """Return r by file, how often a paraphrase beats each conflict, and the scale's marks."""
    _, _, gold, kinds, files, groups = map(np.array, zip(*rows, strict=True))
    parts = {"all": groups >= 0} | {str(f): files == f for f in np.unique(files[groups >= 0])}
    found = {f"r, {name}": np.corrcoef(scores[at], gold[at])[0, 1] for name, at in parts.items()}
    is_paraphrase = (kinds == "para") & (gold >= 4.5)
    rivals, wins = _rivals(rows), scores[:, None] > scores
    found |= {f"beats {kind}": wins[rivals & (kinds == kind)].mean() for kind in CONFLICTS}
    marks = {
        "translations": kinds == "translation",
        "paraphrases": is_paraphrase,
        "conflicts": np.isin(kinds, CONFLICTS),
        "unrelated": kinds == "none",
    }
    found |= {f"mean of {name}": scores[at].clip(0, 5).mean() for name, at in marks.items()}
    return {name: round(float(value), 3) for name, value in found.items()}
