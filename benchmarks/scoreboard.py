"""Print the table of stored `benchmark` results as Markdown, and draw them as one picture.

Usage: python benchmarks/scoreboard.py RUN... [--rename OLD NEW]... [--picture FILE] [--store FILE]
    [--output FOLDER]

A RUN is an output folder or a results file; several are joined. `--picture` needs the `plot` extra.
`--store` writes the joined results without the gold scores, which belong to the corpora.
`--output` writes their report, as `benchmark` does.
"""

import argparse
import math
from dataclasses import replace

from stsfinegrain import load_results
from stsfinegrain.experiments.benchmark import BenchmarkResults
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.result import SEEN, grouped, labels_of
from stsfinegrain.experiments.tables import corpus_title
from stsfinegrain.io.atomic import replacing, write_text
from stsfinegrain.io.rendering import to_json

COLUMNS = 4


def joined(runs, names=()):
    """Join the runs, keep one of each repeated result, and give systems their new `names`."""
    results = list({r.signature: r for run in runs for r in load_results(run)}.values())
    labels, names = labels_of(results), dict(names)
    if unknown := names.keys() - set(labels.values()):
        raise SystemExit(
            f"Nothing is labelled {min(unknown)!r}. Choose from: {sorted(set(labels.values()))}"
        )
    return BenchmarkResults(replace(r, model=names.get(labels[r], r.model)) for r in results)


def store(results, path):
    document = results.document()
    for record in document["results"]:
        if record["metric"] != "search":  # whose gold is all ones
            del record["gold"]
    write_text(path, to_json(document) + "\n")


def draw(results, path):
    from matplotlib.figure import Figure

    labels, tasks = labels_of(results), grouped(results, lambda r: r.corpus_fingerprint)
    systems = list(dict.fromkeys(labels.values()))
    n_rows = math.ceil((len(tasks) + 1) / COLUMNS)  # one panel more, for the legend
    figure = Figure(figsize=(10, n_rows * (0.85 + 0.27 * len(systems))), layout="constrained")
    panels = figure.subplots(n_rows, COLUMNS, sharey=True, squeeze=False).ravel()
    for axes, same in zip(panels, tasks, strict=False):
        first = same[0]
        axes.set_title(f"{corpus_title(first)}\n{METRICS[first.metric].title}", size=9.5)
        if first.chance:
            axes.axvline(first.chance, color="0.55", ls="--", lw=1)
        for result in same:
            mark(axes, result, systems.index(labels[result]))
        axes.set_xlim(min(0, *(result.interval[0] for result in same)) - 0.04, 1.04)
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.set_yticks(range(len(systems)), systems)
        axes.set_ylim(len(systems) - 0.4, -0.6)
        axes.tick_params(labelsize=9, left=False)
        axes.spines[["top", "right", "left"]].set_visible(False)
    for axes in panels[len(tasks) :]:
        axes.set_axis_off()
    legend(panels[len(tasks)])
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=130)


def mark(axes, result, row):
    (low, high), colour = result.interval, f"C{row}"
    axes.axhline(row, color="0.93", lw=1, zorder=0)
    axes.plot([low, high], [row, row], color=colour, lw=3, alpha=0.45, solid_capstyle="butt")
    axes.plot(result.value, row, "o", color=colour, ms=5.5, mfc="white" if result.seen else colour)
    x, shift, side = (low, -6, "right") if result.value > 0.6 else (high, 6, "left")
    style = {"ha": side, "va": "center", "size": 8.5, "bbox": {"color": "white", "pad": 0.5}}
    text = f"{result.value:.2f}" + SEEN * bool(result.seen)
    axes.annotate(text, (x, row), (shift, 0), textcoords="offset points", **style)


def legend(axes):
    axes.plot([], [], color="0.4", lw=3, alpha=0.45, label="95% interval")
    axes.plot([], [], "o", color="0.4", mfc="white", label=f"{SEEN} trained on these\nsentences")
    axes.plot([], [], color="0.55", ls="--", lw=1, label="chance")
    axes.legend(loc="center", frameon=False, fontsize=9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--rename", nargs=2, action="append", default=[])
    parser.add_argument("--picture")
    parser.add_argument("--store")
    parser.add_argument("--output")
    given = parser.parse_args()
    found = joined(given.runs, given.rename)
    print(found.render("markdown"))
    if given.store:
        store(found, given.store)
    if given.output:
        found.write(given.output)
    if given.picture:
        draw(found, given.picture)
