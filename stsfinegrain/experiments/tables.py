"""From results to the tables that are printed, or kept in a run's folder."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stsfinegrain.experiments.comparison import LEVEL, Standings, span
from stsfinegrain.experiments.metrics import METRICS, Fold
from stsfinegrain.experiments.published import published_figure, published_notes
from stsfinegrain.experiments.result import (
    FIGURES,
    SEEN,
    SEEN_NOTE,
    Result,
    figures_of,
    grouped,
    labels_of,
)
from stsfinegrain.experiments.signature import short_hash
from stsfinegrain.io.rendering import Marked, PrintedTable

_CAVEATS = {"sample": " (model-written: not a result)", "contrasts": " (model-written)"}
_EXPLAINED = {
    "rmse": "RMSE is the typical error on the scale of 0 to 5, and bias the mean of score less "
    "gold: nearer 0 is better.",
    "mrr": "MRR is the mean of 1 over the right row's place, among the first 10. In a search task, "
    "a model is run only if it can rank a whole table.",
    "no_answer_auc": "No-answer AUC is how well the first hit's relevance tells whether the right "
    "row is in the table.",
}
_WHICH_RUN = ("label", "corpus", "seed", "seen")


def results_tables(standings: Standings, *, marked: bool, ranked: bool) -> list[PrintedTable]:
    """Return a table for each corpus, and over several seeds one of the means.

    With `marked`, a table shows the best and the significant. With `ranked`, the best come first.
    """
    by_corpus = grouped(standings.results, lambda r: (r.corpus_fingerprint, r.metric, r.protocol))
    tables = [_corpus_table(standings, same, marked, ranked) for same in by_corpus]
    columns = ["model", "corpus", "metric", "seeds", "mean", "standard deviation"]
    rows = [
        [
            *(m["label"], m["corpus"], METRICS[m["metric"]].title, len(m["seeds"])),
            *(Marked(m["mean"], marks=SEEN * m["seen"]), m["std"]),
        ]
        for m in seed_summary(standings)
    ]
    return tables + [PrintedTable(columns, rows, "Over the seeds")] * bool(rows)


def seed_summary(standings: Standings) -> list[dict[str, Any]]:
    """Return the mean and sample standard deviation of each system that has several seeds."""
    labels = standings.labels
    return [
        {
            "label": labels[same[0]],
            **fields_of(same[0], "model corpus trained_on metric"),
            "seen": any(result.seen for result in same),
            "seeds": [result.seed for result in same],
            "mean": float(np.mean([result.value for result in same])),
            "std": float(np.std([result.value for result in same], ddof=1)),
        }
        for same in grouped(labels, lambda r: (labels[r], r.corpus_fingerprint, r.metric))
        if len(same) > 1
    ]


def data_rows(standings: Standings) -> list[dict[str, Any]]:
    """Lay out results for a program to read: each row stands alone, and each number apart."""
    rows, more = [], dict.fromkeys(name for r in standings.results for name in figures_of(r))
    for result, label in standings.labels.items():
        figure, (low, high) = published_figure(result), result.interval
        row = fields_of(result, "model normalizer corpus protocol pearson spearman signature")
        row |= {"interval_low": low, "interval_high": high, "published": figure and figure.pearson}
        row |= {"label": label, **fields_of(result, "metric value f1 trained_on seen seed")}
        if standings.baseline is not None:
            test = standings.against_reference.get(result)
            row |= {"difference": test and test.difference, "p_holm": test and test.p_holm}
        rows.append(row | {name: getattr(result, name) for name in more})
    return rows


def predictions_table(standings: Standings) -> PrintedTable:
    """Return a row for each held-out prediction."""
    rows = [
        [r.model, r.normalizer, number, pair, repr(float(r.gold[pair])), found, *which, *texts]
        for r, label in standings.labels.items()
        for which in [(label, r.corpus, r.seed, r.seen)]
        for number, fold in enumerate(r.folds)
        for pair, found in zip(fold.test_indices, fold.predictions.tolist(), strict=True)
        for texts in [r.source.texts[pair] if r.source else (None, None)]
    ]
    columns = ["model", "normalizer", "fold", "pair", "gold", "prediction", *_WHICH_RUN]
    columns += ["text1", "text2"]
    return PrintedTable(columns, rows, digits=12)


def weights_table(standings: Standings) -> PrintedTable:
    """Return a row for each value that a fold learned."""
    rows = [
        [r.model, r.normalizer, number, name, value, label, r.corpus, r.seed, r.seen]
        for r, label in standings.labels.items()
        for number, fold in enumerate(r.folds)
        for name, value in learned_values(fold, with_classes=True).items()
    ]
    return PrintedTable(["model", "normalizer", "fold", "parameter", "value", *_WHICH_RUN], rows)


def learned_values(fold: Fold, *, with_classes: bool) -> dict[str, Any]:
    """Return each number or name that a fold learned or chose, however deep it lies."""
    values = _flattened("", fold.params, with_classes)
    return values if fold.threshold is None else values | {"threshold": fold.threshold}


def _flattened(name: str, value: Any, with_classes: bool) -> dict[str, Any]:
    if not isinstance(value, dict | list):
        return {name.strip(): value}
    parts: dict[Any, Any] = dict(value if isinstance(value, dict) else enumerate(value))
    if has_class_weights(parts):
        classes = {
            "weight": parts["weights"],
            "pairing": dict.fromkeys(parts["forbidden"], "forbidden"),
        }
        parts = {k: v for k, v in parts.items() if not isinstance(v, dict | list)}  # not the climb
        parts |= classes if with_classes else {}
    found = (_flattened(f"{name} {key}", part, with_classes) for key, part in parts.items())
    return {key: item for items in found for key, item in items.items()}


def has_class_weights(params: dict[str, Any]) -> bool:
    """Tell whether these are what a part-of-speech model learns."""
    return isinstance(params.get("weights"), dict) and "forbidden" in params


def fields_of(result: Result, names: str) -> dict[str, Any]:
    """Return a result's attributes, whose `names` are separated by spaces."""
    return {name: getattr(result, name) for name in names.split()}


def corpus_title(result: Result) -> str:
    """Return a corpus's name, with a warning if it is model-written."""
    return result.corpus + _CAVEATS.get(result.corpus.removeprefix("search."), "")


def _corpus_table(
    standings: Standings, as_run: list[Result], marked: bool, ranked: bool
) -> PrintedTable:
    results = sorted(as_run, key=lambda r: np.nan_to_num(-r.value, nan=np.inf) if ranked else 0)
    names, metric = labels_of(standings.results, with_normalizer=False), METRICS[as_run[0].metric]

    columns: dict[str, list[Any]] = {
        "model": [names[result] for result in results],
        "normalizer": [result.normalizer for result in results],
    }
    if any(r.trained_on and (r.seen is not False or r.n_seen is not None) for r in results):
        columns["trained on"] = [result.trained_on for result in results]
    if len({result.seed for result in results}) > 1:
        columns["seed"] = [result.seed for result in results]
    columns[metric.title] = [standings.cell(result, marked) for result in results]
    columns["95% interval"] = [span(result.interval) for result in results]
    if metric.kind == "graded":
        other = "pearson" if metric.name == "spearman" else "spearman"
        columns[other.title()] = [getattr(result, other) for result in results]
    for name, values in further(results).items():
        columns[f"{name} "] = list(map(values.get, results))  # apart from our own names
    if standings.baseline is not None:
        tests = [standings.against_reference.get(result) for result in results]
        columns["- baseline"] = [test and f"{test.difference:+.4f}" for test in tests]
        columns["p (Holm)"] = [test and test.p_holm for test in tests]
    if any(published := [published_figure(result) for result in results]):
        columns["paper (published)"] = [figure and figure.pearson for figure in published]

    notes = notes_on(standings, results, marked, columns.values())
    for result in filter(lambda result: result.coverage, results):
        shares = ", ".join(f"{name} {share:.1%}" for name, share in result.coverage.items())
        notes.append(f"Coverage of the tokens with {result.normalizer}: {shares}.")
    notes += map(signature_of, grouped(as_run, lambda result: result.normalizer))
    headings, rows = [name.strip() for name in columns], zip(*columns.values(), strict=True)
    return PrintedTable(headings, list(rows), _title(as_run[0]), list(dict.fromkeys(notes)))


def further(results: Sequence[Result], prefix: str = "") -> dict[str, dict[Result, float]]:
    """Return the results' other figures, and those of their categories, by their titles."""
    found: dict[str, dict[Result, float]] = {}
    for result in results:
        figures = {FIGURES[name]: value for name, value in figures_of(result).items()}
        for name, value in (
            figures | {prefix + k: v for k, v in result.by_category.items()}
        ).items():
            found.setdefault(name, {})[result] = value
    return found


def notes_on(standings: Standings, results: Sequence[Result], marked: bool, rows: Any) -> list[str]:
    """Say what a table's marks mean, and all else without which some figure would mislead."""
    fair = f" of those without {SEEN}" * any(result.seen for result in standings.results)
    notes = [f"The best{fair} is in bold."] if marked and standings.best else []
    if (marked or standings.baseline is not None) and standings.against_reference:
        notes.append(
            f"* Differs from {standings.baseline or 'the best'}: p < {LEVEL} in a paired "
            "bootstrap, with Holm's correction."
        )
    several = len({result.corpus_fingerprint for result in results}) > 1
    counts = []
    for r in results:
        label, where = standings.labels[r], f" on {r.corpus}" * several
        if r.undefined:
            notes.append(f"{label} is undefined{where}: {r.undefined}.")
        if r.holds_for:
            notes.append(f"The figure of {label}{where} holds only for {r.holds_for}.")
        if r.n_seen:
            counts += [
                f" {label}: {r.n_seen:,} of {len(set(r.pooled()[0])):,} pairs of {r.corpus}."
            ]
    unchecked = (r for r in results if r.seen is None and r.trained_on)
    for same in grouped(unchecked, standings.labels.get):
        notes.append(
            f"Whether {standings.labels[same[0]]} was trained on sentences of "
            f"{', '.join(dict.fromkeys(r.corpus for r in same))} cannot be checked: it holds no "
            f"hashes of the sentences of {same[0].trained_on}."
        )
    notes += [_EXPLAINED[name] for r in results for name in figures_of(r) if name in _EXPLAINED]
    is_poor = any("!" in getattr(cell, "marks", "") for row in rows for cell in row)
    notes += ["! At or below chance: a constant does as well."] * is_poor
    notes += [SEEN_NOTE + "".join(dict.fromkeys(counts))] * any(r.seen for r in results)
    return list(dict.fromkeys(notes + published_notes(results)))


def _title(result: Result) -> str:
    n_folds, metric = len(result.folds), METRICS[result.metric]
    extent = {
        **dict.fromkeys(("cv", "custom"), f"{n_folds} folds"),
        "paper": f"the paper's {n_folds} overlapping folds",
        "split": f"the {len(result.folds[0].test_indices):,} test pairs",
    }.get(result.protocol, "the whole corpus")
    measure = f"{metric.title} over {extent} (chance {result.chance:.2f})"
    if metric.kind == "graded":
        measure = f"{'mean ' * (n_folds > 1)}{metric.short_title} over {extent}"
    return f"{corpus_title(result)}: {size_of(result)}, protocol {result.protocol}, {measure}"


def size_of(result: Result) -> str:
    """Count what a result's corpus asks."""
    if result.kind == "search":
        return f"{result.n_pairs:,} queries in {int(result.record['rows']):,} rows"
    asked = result.questions
    return f"{result.n_pairs:,} pairs" if asked is None else f"{len(set(asked)):,} questions"


def signature_of(results: Sequence[Result]) -> str:
    """Return what the results' records share, with a hash of what they do not."""
    first = results[0].record
    shared = [f"{k}={v}" for k, v in first.items() if all(r.record.get(k) == v for r in results)]
    models = [f"models={short_hash([r.signature for r in results])}"] * (len(results) > 1)
    return "Signature: " + "|".join(models + shared)
