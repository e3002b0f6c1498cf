"""Write the leaderboard in docs/results.md, and its picture, from benchmarks/results/.

Usage: python benchmarks/leaderboard.py, with the `plot` extra.
"""

import json
import re
from pathlib import Path

from stsfinegrain import list_models
from stsfinegrain.experiments.comparison import span
from stsfinegrain.experiments.published import BEST_PUBLISHED
from stsfinegrain.io.atomic import replacing, write_text
from stsfinegrain.io.rendering import PrintedTable

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "results.md"
BLOCK = re.compile(r"(?<=<!-- leaderboard -->\n).*?(?=<!-- end -->)", re.DOTALL)


def records(protocol):
    paths = (ROOT / "benchmarks" / "results" / f"{name}.{protocol}.json" for name in list_models())
    found = [json.loads(path.read_bytes())["results"][0] for path in paths if path.exists()]
    return {record["model"]: record for record in sorted(found, key=lambda r: -r["pearson"])}


def figures(record):
    folds = len(record["folds"])
    return record["pearson"], span(record["interval"]) + (f" ({folds} folds)" * (folds != 10))


def table():
    under_cv, rows = records("cv"), []
    for name, paper in records("paper").items():
        published = paper["published"] and paper["published"]["pearson"]
        rate = float(f"{paper['pairs_per_second']:.2g}")
        rows.append([name, *figures(paper), published, *figures(under_cv[name]), f"{rate:,g}"])
    rows.append(["fine-tuned multilingual BERT", None, None, BEST_PUBLISHED, None, None, None])
    columns = ["model", "r, paper", "95% interval", "published", "r, cv", "95% interval"]
    return PrintedTable([*columns, "pairs a second"], rows).render("markdown") + "\n"


def draw():
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    found = list(records("paper").values())[::-1]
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
    with replacing(ROOT / "docs" / "images" / "leaderboard.png") as path:
        figure.savefig(path, dpi=130)


if __name__ == "__main__":
    write_text(PAGE, BLOCK.sub(lambda _: table(), PAGE.read_text(encoding="utf-8")))
    draw()
