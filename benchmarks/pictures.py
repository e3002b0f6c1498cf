"""The docs' pictures of stored results, which write_docs.py has drawn."""

import math

from matplotlib.figure import Figure

from stsfinegrain import load_results
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.published import BEST_PUBLISHED
from stsfinegrain.experiments.result import SEEN, grouped, labels_of
from stsfinegrain.experiments.tables import corpus_title
from stsfinegrain.io.atomic import replacing

COLUMNS = 3


def draw_all(folder, benchmark_file, models):
    results = load_results(benchmark_file)
    figures = {
        "benchmark": benchmark([result for result in results if result.kind != "search"]),
        "scale": scale([r for r in results if r.corpus == "sts.news.sr" and r.rmse and not r.seen]),
        "leaderboard": leaderboard([paper for _, paper in models.values()][::-1]),
    }
    for name, figure in figures.items():
        with replacing(folder / f"{name}.png") as path:
            figure.savefig(path, dpi=130)


def scale(results):
    figure = Figure(figsize=(4 * len(results), 4), layout="constrained")
    for axes, result in zip(figure.subplots(1, len(results), sharey=True), results, strict=True):
        indices, scores = result.pooled()
        gold = result.gold[indices]
        axes.plot([0, 5], [0, 5], color="0.55", ls="--", lw=1, label="a perfect scorer")
        axes.plot(gold, scores, ".", color="#2563a8", alpha=0.25, ms=5, mew=0)
        bands = [gold.round() == mark for mark in range(6)]
        means = ([values[band].mean() for band in bands] for values in (gold, scores))
        axes.plot(*means, "o-", color="#c2571a", label="the mean near each mark")
        axes.set(title=result.model, xlabel="the annotators' mean", ylim=(-0.1, 5.1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("score")
    figure.axes[0].legend(loc="lower right", frameon=False)
    return figure


def leaderboard(found):
    figure = Figure(figsize=(7.5, 4.6), layout="constrained")
    axes = figure.subplots()
    for y, record in enumerate(found):
        axes.plot(record["interval"], [y, y], color="#9dbde0", linewidth=3)
    label = "measured, with its 95% interval"
    axes.plot([r["pearson"] for r in found], range(len(found)), "o", color="#2563a8", label=label)
    published = [(r["published"]["pearson"], y) for y, r in enumerate(found) if r["published"]]
    axes.plot(
        *zip(*published, strict=True), "|", color="#c2571a", ms=13, mew=2, label="published (2018)"
    )
    axes.axvline(BEST_PUBLISHED, color="#c2571a", ls="--", lw=1, label="best published (2020)")
    axes.set_yticks(range(len(found)), [record["model"] for record in found])
    axes.set_xlabel("Pearson's r on STS.news.sr, on the paper's folds")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    return figure


def benchmark(results):
    labels, tasks = labels_of(results), grouped(results, lambda r: r.corpus_fingerprint)
    systems = list(dict.fromkeys(labels.values()))
    n_rows = math.ceil((len(tasks) + 1) / COLUMNS)  # one panel more, for the legend
    figure = Figure(figsize=(10, n_rows * (0.85 + 0.27 * len(systems))), layout="constrained")
    panels = figure.subplots(n_rows, COLUMNS, sharey=True, squeeze=False).ravel()
    for axes, same in zip(panels, tasks, strict=False):
        first = same[0]
        axes.set_title(f"{corpus_title(first)}\n{METRICS[first.metric].title}", size=9.5)
        if first.chance > 0.01:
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
    return figure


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
