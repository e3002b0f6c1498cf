"""What the report shows of one result: its plots' data, its worst pairs, and what it learned."""

from collections import Counter
from typing import Any

import numpy as np

from stsfinegrain.data.corpora.corpus import Corpus
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.run_folder import has_class_weights, single_values
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.normalizers.tagsets import MULTEXT_EAST, PENN

_WORST = 10
_MOST_POINTS = 2000
_BANDS = 6
_BINS = 24
_MULTEXT_NAMES = {
    **{"Nc": "common noun", "Np": "proper noun", "Vm": "main verb", "Va": "auxiliary verb"},
    **{"Ag": "general adjective", "As": "possessive adjective", "Ap": "participial adjective"},
    **{"Pp": "personal pronoun", "Pd": "demonstrative pronoun", "Pi": "indefinite pronoun"},
    **{"Ps": "possessive pronoun", "Pq": "interrogative pronoun", "Px": "reflexive pronoun"},
    **{"Rg": "general adverb", "Rr": "participial adverb", "S": "preposition"},
    **{"Cc": "coordinating conjunction", "Cs": "subordinating conjunction"},
    **{"M_c": "cardinal numeral", "M_o": "ordinal numeral", "M_m": "multiple numeral"},
    **{"M_s": "special numeral", "Qz": "negative particle", "Qq": "interrogative particle"},
    **{"Qo": "modal particle", "Qr": "affirmative particle", "I": "interjection"},
    **{"Y": "abbreviation", "X": "any other word"},
}


def section(result: Result, corpus: Corpus | None) -> dict[str, Any]:
    """Gather what the template needs. Without the corpus there are no texts to quote."""
    describe = {"pearson": _graded, "accuracy": _binary, "top1": _choice}[result.metric]
    shown = describe(result, corpus)
    return {
        "result": result,
        "metric": METRICS[result.metric].short_title,
        **dict.fromkeys(("points", "histogram", "thresholds")),
        **shown,
        "learned": _learned(result),
        "classes": _classes([fold.params for fold in result.folds]),
    }


def _graded(result: Result, corpus: Corpus | None) -> dict[str, Any]:
    """Errors need the gold scale. The line onto it always rises, so it hides no negative r."""
    indices, raw = result.pooled()
    gold = result.gold[indices]
    slope = abs(np.cov(raw, gold)[0, 1]) / raw.var(ddof=1)
    rescaled = gold.mean() + slope * (raw - raw.mean())
    errors = rescaled - gold

    low, high = corpus.scale if corpus else (np.floor(gold.min()), np.ceil(gold.max()))
    width = (high - low) / (_BANDS - 1) if high - low > _BANDS or high - low < 3 else 1
    bands = low + np.floor((gold - low) / width + 0.5) * width
    by_score = [
        {"score": band, "n": len(part), "bias": part.mean(), "size": np.abs(part).mean()}
        for band in np.unique(bands)
        for part in [errors[bands == band]]
    ]
    step = -(-len(gold) // _MOST_POINTS)
    figures = {"gold": gold, "prediction": raw, "rescaled": rescaled}
    return {
        "points": {"gold": gold[::step], "found": raw[::step]},
        "scale": (low, high),
        "by_score": by_score,
        "worst": _worst_pairs(indices, np.abs(errors), figures, corpus),
    }


def _binary(result: Result, corpus: Corpus | None) -> dict[str, Any]:
    indices, raw = result.pooled()
    gold = result.gold[indices]
    thresholds = np.concatenate([[f.threshold] * len(f.predictions) for f in result.folds])
    margins = np.where((raw >= thresholds) != gold, np.abs(raw - thresholds), -1)
    figures = {"gold": gold.astype(int), "prediction": raw, "threshold": thresholds}
    return {
        "histogram": _histogram(raw, gold, ("labelled 0", "labelled 1")),
        "thresholds": np.unique(thresholds).tolist(),
        "worst": _worst_pairs(indices, margins, figures, corpus),
    }


def _choice(result: Result, corpus: Corpus | None) -> dict[str, Any]:
    assert result.groups is not None
    indices, raw = result.pooled()
    best: dict[int, dict[float, tuple[float, int]]] = {}  # by question, and then by gold score
    for index, prediction in zip(indices.tolist(), raw.tolist(), strict=True):
        found, label = best.setdefault(result.groups[index], {}), result.gold[index]
        found[label] = max(found.get(label, (-np.inf, 0)), (prediction, index))
    lost = sorted((f[1][0] - f[0][0], f[1], f[0]) for f in best.values() if f[1][0] <= f[0][0])
    worst = [
        {
            "facts": {"line": corpus.lines[right]},
            "texts": {
                "question": corpus.texts[right][0],
                f"right answer, {right_score:.2f}": corpus.texts[right][1],
                f"wrong answer, {wrong_score:.2f}": corpus.texts[wrong][1],
            },
        }
        for _, (right_score, right), (wrong_score, wrong) in lost[:_WORST]
        if corpus
    ]
    names = ("wrong answers", "right answers")
    return {"histogram": _histogram(raw, result.gold[indices], names), "worst": worst}


def _worst_pairs(
    indices: np.ndarray, losses: np.ndarray, figures: dict[str, np.ndarray], corpus: Corpus | None
) -> list[dict[str, Any]]:
    """Return the pairs with the largest losses. A negative loss is no error."""
    at_first = np.unique(indices, return_index=True)[1]  # the paper's folds test some pairs twice
    worst = at_first[np.argsort(-losses[at_first], kind="stable")[:_WORST]]
    return [
        {
            "facts": {"line": corpus.lines[indices[i]]}
            | {name: f"{round(values[i], 2):g}" for name, values in figures.items()},
            "texts": dict(
                zip(("first text", "second text"), corpus.texts[indices[i]], strict=True)
            ),
        }
        for i in worst
        if corpus and losses[i] >= 0
    ]


def _histogram(raw: np.ndarray, gold: np.ndarray, names: tuple[str, str]) -> dict[str, Any]:
    edges = np.histogram_bin_edges(raw, _BINS)
    counts = [np.histogram(raw[gold == label], edges)[0] for label in (0, 1)]
    shares = [(100 * found / max(1, found.sum())).tolist() for found in counts]
    return {"edges": edges.tolist(), "shares": shares, "names": names}


def _learned(result: Result) -> PrintedTable | None:
    """Return how many folds learned each value, or the range of values that seldom repeat."""
    by_fold = [single_values(fold) for fold in result.folds]
    rows = []
    for name in dict.fromkeys(name for values in by_fold for name in values):
        values = [found.get(name) for found in by_fold]
        counts = Counter(f"{v:.4g}" if isinstance(v, float) else str(v) for v in values)
        if len(by_fold) == 1:
            text = next(iter(counts))
        elif len(counts) > 4 and all(isinstance(value, float) for value in values):
            text = "{:.4g} to {:.4g}".format(*np.quantile(np.array(values), [0, 1]))
        else:
            text = ", ".join(f"{v} in {n} of {len(values)} folds" for v, n in counts.most_common())
        rows.append([name.replace("string_weight", "string weight"), text])
    return PrintedTable(["learned", "value"], rows) if rows else None


def _classes(learned: list[dict[str, Any]]) -> dict[str, Any] | None:
    if not all(map(has_class_weights, learned)):
        return None
    names = tuple(learned[0]["weights"])
    legends = {
        MULTEXT_EAST.classes: _MULTEXT_NAMES,
        PENN.classes: {" ".join(tags): group for group, tags in PENN.groups.items()},
    }
    return {
        "weights": {name: [fold["weights"][name] for fold in learned] for name in names},
        "forbidden": Counter(pairing for fold in learned for pairing in fold["forbidden"]),
        "n_folds": len(learned),
        "legend": legends.get(names, {}),
    }
