"""A run as one self-contained HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stsfinegrain.data.corpora.corpus import Corpus
from stsfinegrain.experiments.comparison import LEVEL
from stsfinegrain.experiments.labels import grouped
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.report_sections import section
from stsfinegrain.experiments.result import SEEN
from stsfinegrain.experiments.standings import Standings
from stsfinegrain.experiments.summary import corpus_title
from stsfinegrain.io.rendering import PrintedTable


def report_page(
    standings: Standings, tables: Sequence[PrintedTable], corpora: Mapping[str, Corpus]
) -> str:
    """Return the page. It quotes the worst pairs of those `corpora` that it has, by fingerprint."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("stsfinegrain.experiments"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["axis"] = axis
    results, panels = standings.results, []
    has_seeds = len({result.seed for result in results}) > 1
    for same in grouped(results, lambda r: (r.corpus_fingerprint, r.metric, r.seed)):
        ranked = sorted(
            (i for i in same if not results[i].undefined), key=lambda i: -results[i].value
        )
        if ranked:
            first = results[ranked[0]]
            title = corpus_title(first) + f", seed {first.seed}" * has_seeds
            panels.append(_panel(standings, ranked, corpora.get(first.corpus_fingerprint), title))
    comparison = standings.comparison
    return templates.get_template("report.html").render(
        tables=tables,
        panels=panels,
        reference="the best" if standings.baseline is None else standings.baseline,
        comparison=comparison and comparison.table(),
        level=LEVEL,
    )


def axis(values: Sequence[float], start: float, end: float) -> dict[str, Any]:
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


def _panel(
    standings: Standings, ranked: list[int], corpus: Corpus | None, title: str
) -> dict[str, Any]:
    """Gather the results of one corpus and seed, best first."""
    values, differences, sections = [], [], []
    for position in ranked:
        result = standings.results[position]
        label = standings.labels[position] + SEEN * bool(result.seen)
        style = "seen" if result.seen else "best" if position in standings.best else ""
        values.append(_row(label, result.value, result.interval, f"{result.value:.3f}", style))
        sections.append({"number": position + 1, "label": label, **section(result, corpus)})
        if test := standings.against_reference.get(position):
            if test.a != standings.labels[position]:
                low, high = test.interval
                test = replace(test, difference=-test.difference, interval=(-high, -low))
            text = f"{test.difference:+.3f}, p = {test.p_holm:.2g}"
            style = "best" if test.p_holm < LEVEL else ""
            differences.append(_row(label, test.difference, test.interval, text, style))
    first = standings.results[ranked[0]]
    return {
        "title": title,
        "metric": METRICS[first.metric].title,
        "chance": None if first.metric == "pearson" else first.chance,
        "figures": values,
        "differences": differences,
        "sections": sections,
    }


def _row(
    label: str, value: float, bounds: tuple[float, float], text: str, style: str
) -> dict[str, Any]:
    low, high = bounds if np.isfinite(bounds).all() else (value, value)
    return {"label": label, "value": value, "low": low, "high": high, "text": text, "style": style}
