"""The tables of a run's results."""

import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from stsfinegrain.data.corpora.known import CORPORA
from stsfinegrain.experiments.comparison import span
from stsfinegrain.experiments.labels import grouped, labels_of
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.paper.published import published_figure
from stsfinegrain.experiments.result import SEEN, SEEN_NOTE, Result
from stsfinegrain.experiments.signature import fields_of, short_hash
from stsfinegrain.experiments.standings import Standings
from stsfinegrain.io.rendering import Marked, PrintedTable

_CAVEATS = {"sample": " (model-written: not a result)", "contrasts": " (model-written)"}
_PUBLISHED_PARAPHRASES = (
    "Published for paraphrase.sr: accuracy 0.766 (LInSTSS; Furlan, Batanović and Nikolić, 2013)."
)
# The first ten are those of the first release, in its order.
_DATA_COLUMNS = (
    *("model", "normalizer", "corpus", "protocol", "pearson", "spearman", "signature"),
    *("interval_low", "interval_high", "published"),
    *("label", "metric", "value", "f1", "trained_on", "seen", "seed"),
)


def results_tables(
    standings: Standings, *, marked: bool, ranked: bool = False
) -> list[PrintedTable]:
    """Return a table for each corpus, and over several seeds one of the means.

    With `marked`, a table shows the best and the significant. With `ranked`, the best come first.
    """
    results, tables = standings.results, []
    for same in grouped(results, lambda r: (r.corpus_fingerprint, r.metric, r.protocol)):
        if ranked:
            same.sort(key=lambda i: np.nan_to_num(-results[i].value, nan=np.inf))
        tables.append(_corpus_table(standings, same, marked))
    if means := seed_summary(standings):
        rows = [
            [
                *(m["label"], m["corpus"], METRICS[m["metric"]].title, len(m["seeds"])),
                *(Marked(m["mean"], marks=SEEN * m["seen"]), m["std"]),
            ]
            for m in means
        ]
        columns = ["model", "corpus", "metric", "seeds", "mean", "standard deviation"]
        tables.append(PrintedTable(columns, rows, "Over the seeds"))
    return tables


def seed_summary(standings: Standings) -> list[dict[str, Any]]:
    """Return the mean and sample standard deviation of each system that has several seeds."""
    runs: dict[tuple[str, str, str], list[Result]] = {}
    for label, result in zip(standings.labels, standings.results, strict=True):
        runs.setdefault((label, result.corpus_fingerprint, result.metric), []).append(result)
    return [
        {
            "label": label,
            **{
                name: getattr(same[0], name) for name in ("model", "corpus", "trained_on", "metric")
            },
            "seen": any(result.seen for result in same),
            "seeds": [result.seed for result in same],
            "mean": statistics.fmean(result.value for result in same),
            "std": float(np.std([result.value for result in same], ddof=1)),
        }
        for (label, _, _), same in runs.items()
        if len(same) > 1
    ]


def data_records(standings: Standings) -> list[dict[str, Any]]:
    """Lay out results for a program to read: each row stands alone, and each number apart."""
    records = []
    for position, result in enumerate(standings.results):
        figure = published_figure(result)
        derived = dict(zip(("interval_low", "interval_high"), result.interval, strict=True))
        more = {"label": standings.labels[position], "published": figure and figure.pearson}
        known: dict[str, Any] = {**derived, **more}
        record = {n: known[n] if n in known else getattr(result, n) for n in _DATA_COLUMNS}
        if standings.baseline is not None:
            test = standings.against_reference.get(position)
            record |= {"difference": test and test.difference, "p_holm": test and test.p_holm}
        records.append(record)
    return records


def caveats(results: Sequence[Result], labels: Sequence[str]) -> list[str]:
    """Return the notes without which some figure would mislead."""
    rows = list(zip(labels, results, strict=True))
    where = len({result.corpus_fingerprint for result in results}) > 1
    notes = [
        f"{label} is undefined{f' on {r.corpus}' * where}: {r.undefined}."
        for label, r in rows
        if r.undefined
    ]
    counts = [
        f" {label}: {r.n_seen:,} of {len(set(r.pooled()[0])):,} pairs of {r.corpus}."
        for label, r in rows
        if r.n_seen
    ]
    if any(result.seen for result in results):
        notes.append(SEEN_NOTE + "".join(dict.fromkeys(counts)))
    notes += [
        f"Whether {label} was trained on sentences of {'these corpora' if where else r.corpus} "
        f"cannot be checked here: it records only the name {r.trained_on}."
        for label, r in rows
        if r.seen is None and r.trained_on
    ]
    split = CORPORA["paraphrase.sr"].fingerprint, "split", "accuracy"
    if any((r.corpus_fingerprint, r.protocol, r.metric) == split for r in results):
        notes.append(_PUBLISHED_PARAPHRASES)
    return list(dict.fromkeys(notes))


def corpus_title(result: Result) -> str:
    """Return a corpus's name, with a warning if it is model-written."""
    return result.corpus + _CAVEATS.get(result.corpus, "")


def _corpus_table(standings: Standings, positions: list[int], marked: bool) -> PrintedTable:
    results = [standings.results[i] for i in positions]
    labels = [standings.labels[i] for i in positions]
    names = labels_of(standings.results, with_normalizer=False)
    first, with_tests = results[0], marked or standings.baseline is not None
    published = [published_figure(result) for result in results]

    columns: dict[str, list[Any]] = {
        "model": [names[i] for i in positions],
        "normalizer": [result.normalizer for result in results],
    }
    if any(r.trained_on and (r.seen is not False or r.n_seen is not None) for r in results):
        columns["trained on"] = [result.trained_on for result in results]
    if len({result.seed for result in results}) > 1:
        columns["seed"] = [result.seed for result in results]
    columns[METRICS[first.metric].title] = [standings.cell(i, with_tests) for i in positions]
    columns["95% interval"] = [span(result.interval) for result in results]
    if first.metric == "pearson":
        columns["Spearman"] = [result.spearman for result in results]
    elif first.metric == "accuracy":
        columns["F1"] = [result.f1 for result in results]
    for category in dict.fromkeys(name for result in results for name in result.by_category):
        columns[f"{category} "] = [result.by_category.get(category) for result in results]
    if standings.baseline is not None:
        tests = [standings.against_reference.get(i) for i in positions]
        columns["- baseline"] = [test and f"{test.difference:+.4f}" for test in tests]
        columns["p (Holm)"] = [test and test.p_holm for test in tests]
    if any(published):
        columns["paper (published)"] = [figure and figure.pearson for figure in published]

    notes = (standings.legend(marked) if with_tests else []) + caveats(results, labels)
    notes += [
        f"Beside {result.normalizer} stands the paper's {figure.normalizer}."
        for result, figure in zip(results, published, strict=True)
        if figure and figure.normalizer != result.normalizer
    ]
    notes += [_coverage(result) for result in results if result.coverage]
    as_run = [standings.results[i] for i in sorted(positions)]
    notes += [_signature(as_run, name) for name in dict.fromkeys(r.normalizer for r in as_run)]
    headings = [name.strip() for name in columns]
    rows = list(zip(*columns.values(), strict=True))
    return PrintedTable(headings, rows, _title(first), list(dict.fromkeys(notes)))


def _title(result: Result) -> str:
    n_folds, metric = len(result.folds), METRICS[result.metric]
    extent = {
        "cv": f"{n_folds} folds",
        "custom": f"{n_folds} folds",
        "paper": f"the paper's {n_folds} overlapping folds",
        "split": f"the {len(result.folds[0].test_indices):,} test pairs",
    }.get(result.protocol, "the whole corpus")
    measure = f"{metric.title} over {extent} (chance {result.chance:.2f})"
    if result.metric == "pearson":
        measure = f"{'mean ' * (n_folds > 1)}r over {extent}"
    size = f"{result.n_pairs:,} pairs"
    if result.metric == "top1" and result.groups is not None:
        size = f"{len(np.unique(result.groups)):,} questions"
    return f"{corpus_title(result)}: {size}, protocol {result.protocol}, {measure}"


def _coverage(result: Result) -> str:
    shares = ", ".join(f"{name} {share:.1%}" for name, share in result.coverage.items())
    return f"Coverage of the tokens with {result.normalizer}: {shares}."


def _signature(results: Sequence[Result], normalizer: str) -> str:
    return shared_signature([result for result in results if result.normalizer == normalizer])


def shared_signature(results: Sequence[Result]) -> str:
    """Return what the results' signatures share, with a hash of what they do not."""
    signatures = [result.signature for result in results]
    if len(signatures) == 1:
        return f"Signature: {signatures[0]}"
    first, *others = map(fields_of, signatures)
    shared = [f"{k}={v}" for k, v in first.items() if all(other.get(k) == v for other in others)]
    return "Signature: " + "|".join([f"models={short_hash(signatures)}", *shared])
