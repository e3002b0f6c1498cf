"""A run as one self-contained HTML page: the data that the templates draw."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from stsfinegrain.experiments.comparison import LEVEL, Standings
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.result import SEEN, Result, grouped
from stsfinegrain.experiments.tables import corpus_title, has_class_weights, learned_values
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.normalizers.taggers import MULTEXT_EAST, PENN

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


def report_page(standings: Standings, tables: Sequence[PrintedTable], overview: Any) -> str:
    """Return the page. It quotes the worst pairs of the results that have their `source`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("stsfinegrain.experiments"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["axis"] = _axis
    has_seeds, panels = len({result.seed for result in standings.results}) > 1, []
    defined = (result for result in standings.results if not result.undefined)
    for same in grouped(defined, lambda r: (r.corpus_fingerprint, r.metric, r.seed)):
        title = corpus_title(same[0]) + f", seed {same[0].seed}" * has_seeds
        panels.append({"title": title, **_panel(standings, same)})
    return templates.get_template("report.html").render(
        standings=standings, tables=tables, overview=overview, panels=panels, level=LEVEL
    )


def _axis(values: Sequence[float], start: float, end: float) -> dict[str, Any]:
    """Return round ticks around the values, and a function from a value to its coordinate."""
    finite = [value for value in values if np.isfinite(value)]
    low, high = min(finite), max(finite)
    spread = (high - low) or abs(high) or 1.0
    power = 10 ** np.floor(np.log10(spread / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if spread / (power * factor) <= 5)
    first = np.floor(low / step + 1e-9)
    ticks = step * np.arange(first, max(first + 1, np.ceil(high / step - 1e-9)) + 1) + 0.0

    def at(value: float) -> float:
        return round(float(np.interp(value, ticks[[0, -1]], [start, end])), 1)

    return {"ticks": ticks.tolist(), "at": at}


def _panel(standings: Standings, same: list[Result]) -> dict:
    """Gather the results of one corpus and seed, best first."""
    metric = METRICS[same[0].metric]
    plots = {"graded": _graded, "binary": _binary, "choice": _choice, "search": _search}[
        metric.kind
    ]
    figures, differences, sections = [], [], []
    for result in sorted(same, key=lambda result: -result.value):
        label = standings.labels[result] + SEEN * bool(result.seen)
        style = "seen" if result.seen else "best" * standings.cell(result, False).bold
        figures.append(_row(label, result.value, result.interval, f"{result.value:.3f}", style))
        if test := standings.against_reference.get(result):
            sign = 1 if test.a == standings.labels[result] else -1
            gap, bounds = sign * test.difference, sorted(sign * end for end in test.interval)
            text, style = f"{gap:+.3f}, p = {test.p_holm:.2g}", "best" * (test.p_holm < LEVEL)
            differences.append(_row(label, gap, bounds, text, style))
        sections.append(
            {"number": standings.results.index(result) + 1, "label": label, "result": result}
            | {"points": None, "thresholds": None, **plots(result)}
            | {"learned": _learned(result), "classes": _classes([f.params for f in result.folds])}
        )
    chance = None if metric.kind == "graded" else same[0].chance
    lists = {"figures": figures, "differences": differences, "sections": sections}
    return {"metric": metric, "chance": chance, **lists}


def _row(label: str, value: float, bounds: Sequence[float], text: str, style: str) -> dict:
    low, high = bounds if np.isfinite(bounds).all() else (value, value)
    return {"label": label, "value": value, "low": low, "high": high, "text": text, "style": style}


def _graded(result: Result) -> dict[str, Any]:
    """Errors need the gold scale. The line onto it always rises, so it hides no negative r."""
    indices, raw = result.pooled()
    gold = result.gold[indices]
    slope = abs(np.cov(raw, gold)[0, 1]) / raw.var(ddof=1)
    rescaled = gold.mean() + slope * (raw - raw.mean())
    errors = rescaled - gold

    low, high = (
        result.source.scale if result.source else (np.floor(gold.min()), np.ceil(gold.max()))
    )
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
        "worst": _worst(result, indices, np.abs(errors), figures),
    }


def _binary(result: Result) -> dict[str, Any]:
    indices, raw = result.pooled()
    gold = result.gold[indices]
    thresholds = np.concatenate([[f.threshold] * len(f.predictions) for f in result.folds])
    margins = np.where((raw >= thresholds) != gold, np.abs(raw - thresholds), -1)
    figures = {"gold": gold.astype(int), "prediction": raw, "threshold": thresholds}
    return {
        "histogram": _histogram(raw, gold, ("labelled 0", "labelled 1")),
        "thresholds": np.unique(thresholds).tolist(),
        "worst": _worst(result, indices, margins, figures),
    }


def _choice(result: Result) -> dict[str, Any]:
    indices, raw = result.pooled()
    gold, asked = result.gold[indices], np.asarray(result.questions)[indices]
    best = {(asked[at], gold[at]): at for at in np.argsort(raw, kind="stable")}  # the last stays
    right, wrong = np.array([[best[q, 1], best[q, 0]] for q in np.unique(asked)]).T
    figures = {"right answer": raw[right], "wrong answer": raw[wrong]}
    worst = _worst(result, indices[right], raw[wrong] - raw[right], figures, indices[wrong])
    names = ("wrong answers", "right answers")
    return {"histogram": _histogram(raw, gold, names), "worst": worst}


def _search(result: Result) -> dict[str, Any]:
    (fold,), names = result.folds, ("no right row", "right row there")
    ranks, has_answer = fold.predictions, (fold.test_indices + 1) % 2
    worst = _worst(result, fold.test_indices, 0.9 - ranks, {"reciprocal rank": ranks})
    bins = result.no_answer_auc and _histogram(np.array(fold.relevances), has_answer, names)
    return {"histogram": bins, "worst": worst}


def _worst(
    result: Result, indices: np.ndarray, losses: np.ndarray, figures: dict, rivals: Any = None
) -> list[dict[str, Any]]:
    """Quote the pairs with the largest losses, and their `rivals`. A negative loss is no error."""
    at_first = np.unique(indices, return_index=True)[1]  # the paper's folds test some pairs twice
    worst, corpus = at_first[np.argsort(-losses[at_first], kind="stable")[:_WORST]], result.source
    return [
        {
            "facts": {"line": corpus.lines[indices[i]]}
            | {name: f"{round(values[i], 2):g}" for name, values in figures.items()},
            "texts": corpus.texts[indices[i]]
            + (() if rivals is None else corpus.texts[rivals[i]][1:]),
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
    by_fold = [learned_values(fold, with_classes=False) for fold in result.folds]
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
