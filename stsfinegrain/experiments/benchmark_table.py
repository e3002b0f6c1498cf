"""The benchmark's one table."""

from typing import Any

import numpy as np

from stsfinegrain.experiments.labels import grouped
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.signature import fields_of
from stsfinegrain.experiments.standings import Standings
from stsfinegrain.experiments.summary import caveats, corpus_title, shared_signature
from stsfinegrain.io.rendering import Marked, PrintedTable


def benchmark_table(standings: Standings, *, marked: bool) -> PrintedTable:
    """Return one table, with a row for each task and a column for each system."""
    results, with_tests = standings.results, marked or standings.baseline is not None
    systems = list(dict.fromkeys(standings.labels))
    rows: list[list[Any]] = []
    for same in grouped(results, lambda result: result.corpus_fingerprint):
        by_label = {standings.labels[i]: i for i in same}
        positions, first = [by_label.get(label) for label in systems], results[same[0]]
        cells = [None if i is None else _with_interval(standings, i, with_tests) for i in positions]
        metric = METRICS[first.metric].short_title
        rows.append([corpus_title(first), metric, f"{first.chance:.2f}", *cells])
        details = [{} if i is None else _details(results[i]) for i in positions]
        for name in dict.fromkeys(name for found in details for name in found):
            texts = [found.get(name) for found in details]
            rows.append([None, name if name == "F1" else f"{metric}, {name}", None, *texts])

    notes = standings.legend(marked) if with_tests else []
    notes += caveats(results, standings.labels)
    notes += filter(None, (_training(label, standings) for label in systems))
    title = "The benchmark, with 95% intervals"
    notes += ["A system is good only if it holds on all the tasks.", shared_signature(results)]
    return PrintedTable(["task", "metric", "chance", *systems], rows, title, notes)


def _details(result: Result) -> dict[str, Any]:
    found = result.by_category if result.f1 is None else {"F1": result.f1}
    return {name: f"{value:.3f}" if np.isfinite(value) else value for name, value in found.items()}


def _with_interval(standings: Standings, position: int, with_tests: bool) -> Marked:
    cell, result = standings.cell(position, with_tests), standings.results[position]
    if result.undefined:
        return cell
    text = f"{result.value:.3f}"
    if np.isfinite(result.interval).all():
        text += " ({:.2f} to {:.2f})".format(*result.interval)
    return cell._replace(value=text)


def _training(label: str, standings: Standings) -> str | None:
    """Say what a system was trained on, and on which tasks that is different."""
    rows = zip(standings.labels, standings.results, strict=True)
    own = [result for name, result in rows if name == label and result.trained_on]
    if not own:
        return None
    if "scorer" in fields_of(own[0].signature):
        return f"{label} was trained on {own[0].trained_on}."
    ways = dict.fromkeys(
        f"fitted to all of {r.trained_on}" for r in own if "training" in fields_of(r.signature)
    )
    for result in own:
        if "training" not in fields_of(result.signature):
            how = "fitted to its training part" if result.protocol == "split" else "cross-validated"
            ways[f"on {result.corpus}, {how}"] = None
    return f"{label} was {'; '.join(ways)}."
