"""Write the docs' tables and pictures from benchmarks/results/, and their command reference.

Usage: python benchmarks/write_docs.py, with the `plot` extra and STS.news.sr at hand.

It fills each block from `<!-- NAME -->` to `<!-- end -->`. NAME is a function of this file, or a
table that a benchmark printed into results/NAME.md. results/reproduce.json is the output of
`stsfinegrain reproduce --format json`.
"""

import json
import re
from functools import cache
from pathlib import Path

import click

from stsfinegrain import list_models
from stsfinegrain.cli.main import root
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.published import BEST_PUBLISHED
from stsfinegrain.io.atomic import write_text

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"<!-- (?!end)([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
FURTHER = {"f1": "F1", "rmse": "RMSE", "bias": "bias", "mrr": "MRR"}
FURTHER |= {"no_answer_auc": "no-answer AUC"}
HEADLINES = {
    "sts.news.sr": "news sentences, r",
    "clss.phrase-sentence": "a phrase and a sentence, r",
    "tatoeba.sr": "everyday paraphrases, top-1",
    "xnli.hr": "contradictions, top-1",
    "xsid.sr": "requests with one intent, top-1",
    "qrev.sr": "errors in translations, r",
    "search.clss": "search in news, top-1",
    "search.tatoeba": "search for a paraphrase, top-1",
    "search.xsid": "search by intent, top-1",
}


@cache
def stored(name):
    return json.loads((RESULTS / f"{name}.json").read_bytes())["results"]


def table(columns, rows, n_names=1):
    rule = ["---"] * n_names + ["--:"] * (len(columns) - n_names)
    return "".join(f"| {' | '.join(row)} |\n" for row in [columns, rule, *rows])


def figure(result, with_interval=True):
    interval = " ({:.2f}–{:.2f})".format(*result["interval"]) * with_interval
    return f"{result['value']:.3f}{interval}" + "†" * bool(result["seen"])


def by_task(tasks, systems, with_intervals=True):
    """Yield each task's results by system, and their cells, with the best fair one in bold."""
    for task in tasks:
        own = {r["model"]: r for r in stored("benchmark") if r["corpus"] == task}
        best = max(own[s]["value"] for s in systems if s in own and not own[s]["seen"])
        cells = {s: figure(r, with_intervals) for s, r in own.items()}
        cells |= {s: f"**{cells[s]}**" for s, r in own.items() if r["value"] == best}
        yield task, own, [cells.get(system, "–") for system in systems]


def results_on(is_search):
    results = [r for r in stored("benchmark") if (r["metric"] == "search") == is_search]
    tasks, systems = ([*dict.fromkeys(r[key] for r in results)] for key in ("corpus", "model"))
    rows = []
    for task, own, cells in by_task(tasks, systems):
        rows.append([f"`{task}`", METRICS[own[systems[0]]["metric"]].short_title, *cells])
        for key, title in FURTHER.items():
            values = [own.get(system, {}).get(key) for system in systems]
            if any(values):
                rows.append(["", title, *("" if v is None else f"{v:.3f}" for v in values)])
    return table(["task", "metric", *systems], rows, 2)


def similarity_tasks():
    return results_on(is_search=False)


def search_tasks():
    return results_on(is_search=True)


def headlines():
    systems = ["general", "accurate", "MiniLM", "LaBSE", "BM25", "TF-IDF"]
    rows = [[HEADLINES[task], *cells] for task, _, cells in by_task(HEADLINES, systems, False)]
    return table(["", *systems], rows)


def models():
    """Return each model's results on STS.news.sr under `cv` and `paper`, the best first."""
    found = {
        name: [stored(f"{name}.{protocol}")[0] for protocol in ("cv", "paper")]
        for name in list_models()
        if (RESULTS / f"{name}.cv.json").exists()
    }
    return dict(sorted(found.items(), key=lambda item: -item[1][0]["value"]))


def leaderboard(names=(), with_intervals=True):
    rows = [
        [
            f"`{name}`" + f", {len(cv['folds'])} folds under `cv`" * (len(cv["folds"]) != 10),
            *(figure(result, with_intervals) for result in (cv, paper)),
            f"{paper['published']['pearson']:.3f}" if paper["published"] else "",
        ]
        for name, (cv, paper) in models().items()
        if name in names or not names
    ]
    rows.append(["fine-tuned multilingual BERT", "", "", f"{BEST_PUBLISHED:.3f}"])
    return table(["model", "`cv`", "`paper`", "published"], rows)


def records():
    return leaderboard(("frozen-ensemble", "general-ensemble", "pos-tf-stss"), False)


def reproduced(tables, down, across):
    """Lay out the paper's cells, with one of their fields as rows and another as columns."""
    rows = {}
    for cell in json.loads((RESULTS / "reproduce.json").read_bytes())["cells"]:
        if cell["table"] in tables:
            both = f"{cell['ours']:.4f} ({cell['published']:.4f})"
            rows.setdefault(cell[down], {})[cell[across]] = both
    columns = next(reversed(rows.values()))
    cells = [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    return table(["", *columns], cells)


def whole_corpus():
    return reproduced((4, 5), "row", "model")


def paper_folds():
    return reproduced((6,), "model", "row")


def commands(command=root, name="stsfinegrain"):
    context = click.Context(command, info_name=name, show_default=True, **command.context_settings)
    context.terminal_width, context.help_option_names = 100, []
    if not isinstance(command, click.Group):
        return f"## {name.partition(' ')[2]}\n\n```text\n{command.get_help(context)}\n```\n"
    parts = {part: command.get_command(context, part) for part in command.list_commands(context)}
    return "\n".join(commands(part, f"{name} {word}") for word, part in parts.items())


def block(name):
    if not (path := RESULTS / f"{name}.md").exists():
        return globals()[name.replace("-", "_")]()
    return without_baseline(path.read_text("utf-8"))


def without_baseline(text):
    """Drop the rows of another release, and the column that tells them from this one's."""
    lines = text.splitlines(keepends=True)
    rows = [line.split("|") for line in lines if not re.search(r"\| (baseline|ratio) ", line)]
    marks = {at for row in rows for at, cell in enumerate(row) if cell.strip() == "this"}
    return "".join("|".join(c for at, c in enumerate(row) if at not in marks) for row in rows)


def written(page):
    text = page.read_text("utf-8")
    return BLOCK.sub(lambda found: f"<!-- {found[1]} -->\n{block(found[1])}<!-- end -->", text)


if __name__ == "__main__":
    import pictures

    for page in PAGES:
        write_text(page, written(page))
    pictures.draw_all(ROOT / "docs" / "images", RESULTS / "benchmark.json", models())
