"""The table of a run's results."""

from collections.abc import Sequence

from stsfinegrain.experiments.comparison import span
from stsfinegrain.experiments.published import published_figure
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.signature import fields_of, short_hash
from stsfinegrain.tables import Table

_PROTOCOLS = {
    "cv": "mean r over {} folds",
    "paper": "mean r over the paper's {} overlapping folds",
    "full": "r over the whole corpus",
}


def results_table(results: Sequence[Result]) -> Table:
    """Lay out results from one corpus and protocol, with the paper's figures where it has any."""
    first = results[0]
    corpus = first.corpus + (" (model-written: not a result)" if first.corpus == "sample" else "")
    measure = _PROTOCOLS[first.protocol].format(len(first.folds))
    columns = ["model", "normalizer", "Pearson r", "95% interval", "Spearman"]
    rows: list[list[object]] = [
        [r.model, r.normalizer, r.pearson, span(r.interval), r.spearman] for r in results
    ]
    notes = [f"{r.model} is undefined: {r.undefined}." for r in results if r.undefined]

    published = [published_figure(result) for result in results]
    if any(published):
        columns.append("paper (published)")
    for row, result, figure in zip(rows, results, published, strict=True):
        if any(published):
            row.append(figure and figure.pearson)
        if figure and figure.normalizer != result.normalizer:
            notes.append(f"Beside {result.normalizer} stands the paper's {figure.normalizer}.")
    notes += [_coverage(result) for result in results if result.coverage]
    notes += [_signature(results, name) for name in dict.fromkeys(r.normalizer for r in results)]
    title = f"{corpus}: {first.n_pairs:,} pairs, protocol {first.protocol}, {measure}"
    return Table(columns, rows, title, list(dict.fromkeys(notes)))


def data_table(results: Sequence[Result]) -> Table:
    """Lay out results for a program to read: each row stands alone, and each number apart."""
    names = ["model", "normalizer", "corpus", "protocol", "pearson", "spearman", "signature"]
    rows = [
        [*(getattr(r, name) for name in names), *r.interval, figure and figure.pearson]
        for r, figure in zip(results, map(published_figure, results), strict=True)
    ]
    columns = [*names, "interval_low", "interval_high", "published"]
    return Table(columns, rows, notes=results_table(results).notes, digits=6)


def _coverage(result: Result) -> str:
    shares = ", ".join(f"{name} {share:.1%}" for name, share in result.coverage.items())
    return f"Coverage of the tokens with {result.normalizer}: {shares}."


def _signature(results: Sequence[Result], normalizer: str) -> str:
    """Return what the rows of one normalizer share, with a hash of what they do not."""
    signatures = [result.signature for result in results if result.normalizer == normalizer]
    if len(signatures) == 1:
        return f"Signature: {signatures[0]}"
    first, *others = map(fields_of, signatures)
    shared = [f"{k}={v}" for k, v in first.items() if all(other.get(k) == v for other in others)]
    return "Signature: " + "|".join([f"models={short_hash(signatures)}", *shared])
