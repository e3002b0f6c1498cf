"""A run's folder: its results, predictions and weights, and one self-contained HTML page."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.data.atomic import PathLike, write_text
from stsfinegrain.data.corpus import Corpus
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.result_files import save_results
from stsfinegrain.experiments.summary import results_table
from stsfinegrain.tables import Table

_WORST_PAIRS = 10
_MOST_POINTS = 2000
_BANDS = 6


def write_run(results: Sequence[Result], corpus: Corpus, folder: PathLike) -> None:
    """Write results.json, predictions.csv, weights.csv and report.html."""
    folder = Path(folder)
    save_results(results, folder / "results.json")
    write_text(folder / "predictions.csv", _predictions(results).render("csv") + "\n")
    write_text(folder / "weights.csv", _weights(results).render("csv") + "\n")
    write_text(folder / "report.html", _page(results, corpus))


def _predictions(results: Sequence[Result]) -> Table:
    rows = [
        [result.model, result.normalizer, number, pair, repr(float(result.gold[pair])), found]
        for result in results
        for number, fold in enumerate(result.folds)
        for pair, found in zip(fold.test_indices, fold.predictions.tolist(), strict=True)
    ]
    return Table(["model", "normalizer", "fold", "pair", "gold", "prediction"], rows, digits=12)


def _weights(results: Sequence[Result]) -> Table:
    rows = [
        [result.model, result.normalizer, number, name, value]
        for result in results
        for number, fold in enumerate(result.folds)
        for name, value in _flat(fold.params)
    ]
    return Table(["model", "normalizer", "fold", "parameter", "value"], rows)


def _flat(params: dict[str, Any]) -> list[tuple[str, Any]]:
    flat = [(name, value) for name, value in params.items() if isinstance(value, int | float | str)]
    if _has_class_weights(params):
        flat += [(f"weight {name}", weight) for name, weight in params["weights"].items()]
        flat += [(f"pairing {names}", "forbidden") for names in params["forbidden"]]
    return flat


def _has_class_weights(params: dict[str, Any]) -> bool:
    return isinstance(params.get("weights"), dict) and "forbidden" in params


def _page(results: Sequence[Result], corpus: Corpus) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("stsfinegrain.experiments"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sections = [_section(result, corpus) for result in results if not result.undefined]
    page = templates.get_template("report.html")
    return page.render(table=results_table(results), sections=sections, scale=corpus.scale)


def _section(result: Result, corpus: Corpus) -> dict[str, Any]:
    """Gather one result's plots, with its predictions laid on the gold scale by a straight line."""
    indices, raw = result.pooled()
    gold = result.gold[indices]
    fitted = np.polynomial.Polynomial.fit(raw, gold, 1)(raw)
    errors = fitted - gold

    low, high = corpus.scale
    width = (high - low) / (_BANDS - 1) if high - low > _BANDS or high - low < 3 else 1
    bands = low + np.floor((gold - low) / width + 0.5) * width
    by_score = [
        {"score": band, "n": len(part), "bias": part.mean(), "size": np.abs(part).mean()}
        for band in np.unique(bands)
        for part in [errors[bands == band]]
    ]
    at_first = np.unique(indices, return_index=True)[1]  # the paper's folds test some pairs twice
    worst = at_first[np.argsort(-np.abs(errors[at_first]))[:_WORST_PAIRS]]
    rows = [
        [corpus.lines[indices[i]], gold[i], fitted[i], *corpus.texts[indices[i]]] for i in worst
    ]
    step = -(-len(gold) // _MOST_POINTS)
    return {
        "result": result,
        "points": list(zip(gold[::step], fitted.clip(low, high)[::step], strict=True)),
        "by_score": by_score,
        "worst": Table(["line", "gold", "predicted", "first text", "second text"], rows, digits=2),
        "classes": _classes([fold.params for fold in result.folds]),
    }


def _classes(learned: list[dict[str, Any]]) -> dict[str, Any] | None:
    if not all(map(_has_class_weights, learned)):
        return None
    return {
        "weights": {name: [f["weights"][name] for f in learned] for name in learned[0]["weights"]},
        "forbidden": Counter(names for fold in learned for names in fold["forbidden"]),
        "n_folds": len(learned),
    }
