"""`stsfinegrain evaluate`, `benchmark`, `reproduce` and `compare`."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

import stsfinegrain as sts
from stsfinegrain.cli import options
from stsfinegrain.cli.config import config_option
from stsfinegrain.cli.output import format_option, note, progress, show
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER
from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import refuse_overwriting

_repeated = partial(click.option, multiple=True)
_source = partial(_repeated, metavar="NAME|FILE")
_baseline_option = click.option(
    "--baseline", metavar="LABEL", help="Test each of the others against this model or scorer."
)
_worker_options = options.together(
    click.option("--jobs", type=int, show_default="all cores", help="How many folds run at once."),
    click.option("--scheduler", metavar="ADDRESS", help="Run the folds on this Dask cluster."),
)
_run_options = options.together(
    _source("--scorer", "scorers", help="A bundled scorer or a file from `train`, only tested."),
    _repeated("--normalizer", show_default="snowball", help="The models' stemmer or lemmatizer."),
    _baseline_option,
    options.table_options,
    options.fitting_options,
    _worker_options,
    click.option(
        "--output",
        type=click.Path(file_okay=False, path_type=Path),
        help="Keep results, predictions, weights, a report and the systems' answers here.",
    ),
    click.option(
        "--discard-answers", is_flag=True, help="Ask again for the scores that earlier runs kept."
    ),
    format_option,
    config_option,
)


@click.command("evaluate")
@_source("--corpus", "corpora", show_default="sts.news.sr", help="Scored pairs.")
@_source("--test", "tests", help="Fit to all of --corpus, and test on this one.")
@_repeated("--model", "models", show_default="the paper's", help="One to fit.")
@click.option(
    "--protocol",
    type=click.Choice(["cv", "paper", "full", "split"]),
    show_default="split where the corpus has one, else cv",
    help="A true partition, the paper's overlapping folds, the whole corpus, or its fixed split.",
)
@click.option(
    "--metric",
    type=click.Choice(["pearson", "spearman", "accuracy", "top1"]),
    show_default="by the kind of corpus",
    help="How predictions are judged.",
)
@click.option("--folds", type=click.IntRange(2), default=10, help="For cv and paper.")
@_repeated("--seed", "seeds", type=options.SEED, default=[0], help="For cv and the models.")
@options.scores_option
@click.option("--tags", type=options.FILE, help="Tags for the corpus, a line for each pair.")
@click.option("--conllu", type=options.FILE, help="Another tool's lemmas and tags for the corpus.")
@_repeated("--predictions", type=options.FILE, help="Scores made elsewhere.")
@click.option("--export-folds", type=Path, metavar="FILE", help="Write the folds, and stop.")
@_run_options
def command(export_folds: Path | None, **given: Any) -> None:
    """Evaluate models and scorers on a corpus, against its gold scores.

    Repeat --corpus, --test, --model, --scorer, --normalizer, --seed or --param to run every
    combination.
    """
    from stsfinegrain.experiments import grid, protocols

    reading = _take_inputs(given, export_folds)
    corpora, tests = grid.load_corpora(given["corpora"], given["tests"], **reading)
    corpora = corpora if corpora or tests else [grid.default_corpus(**reading)]
    if not export_folds:
        given.update(corpora=corpora, tests=tests)
        return _run_and_show(sts.run_experiment, **given)
    if tests or len(corpora) > 1 or len(given["seeds"]) > 1:
        raise InputError("--export-folds takes one --corpus and one --seed, and no --test.")
    split = given["protocol"], given["folds"], given["seeds"][0], given["metric"]
    protocols.export_folds(plan := protocols.make_plan(corpora[0], *split), export_folds)
    return note(f"Wrote the test pairs of {len(plan.splits)} folds to {export_folds}.")


@click.command("benchmark")
@_repeated("--model", "models", help="One to fit, if it learns.")
@_source(
    "--task",
    "tasks",
    show_default="all that can be had",
    help="Scored pairs, or a search task such as search.clss.",
)
@options.single_option(
    "--corpus",
    metavar="NAME|FILE",
    show_default="sts.news.sr",
    help="What a model is fitted to, where a task has no training part.",
)
@options.single_option("--seed", type=options.SEED, default=[0], help="For models and any folds.")
@_run_options
def benchmark(**given: Any) -> None:
    """Test scorers and models on every task, and print one table.

    Repeat --scorer, --model, --task, --normalizer or --param for more. With no scorer and no
    model, the default scorer stands beside word-overlap.
    """
    from stsfinegrain.experiments.benchmark import load_tasks

    if not (given["scorers"] or given["models"]):
        given |= {"scorers": [DEFAULT_SCORER], "models": ["word-overlap"]}
    tasks, corpus = load_tasks(given["tasks"], given["corpus"], **_take_inputs(given))
    given.update(tasks=tasks, corpus=corpus)
    _run_and_show(sts.run_benchmark, **given)


@click.command("reproduce")
@_repeated("--table", "tables", type=click.IntRange(2, 6), help="Only this one.")
@click.option("--lemmatizer", default="lemmagen", help="What stands in for ReLDI's lemmatizer.")
@_repeated(
    "--lemmas",
    metavar="ROW=FILE",
    help="CoNLL-U from the real btagger-suffix, btagger-suffix-prefix, cst or reldi.",
)
@options.plugin_option
@_worker_options
@format_option
def reproduce(
    tables: list[int], lemmatizer: str, lemmas: list[str], format: str, **on: Any
) -> None:
    """Print the paper's Tables 2 to 6, with our figures beside the published ones."""
    from stsfinegrain.experiments.checkpoints import Checkpoints
    from stsfinegrain.experiments.reproduction import OUTSIDE_LEMMATIZERS, cells_of, paper_table
    from stsfinegrain.experiments.runner import Runner
    from stsfinegrain.normalizers.base import NORMALIZERS

    NORMALIZERS.get(lemmatizer)  # so that a misspelt name fails now, and not minutes in
    files = dict(item.partition("=")[::2] for item in lemmas)
    for row, path in files.items():
        if row not in OUTSIDE_LEMMATIZERS or not Path(path).is_file():
            known = ", ".join(OUTSIDE_LEMMATIZERS)
            raise InputError(f"--lemmas {row}={path}: give one of {known}, and a file that exists.")
    corpus, cells = sts.load_corpus("sts.news.sr"), {}
    with Checkpoints(None) as checkpoints:
        for number in sorted(set(tables or range(2, 7))):
            with progress(f"Table {number}, steps of one row") as update:
                runner = Runner(**on, checkpoints=checkpoints, progress=update)
                cells[number] = list(cells_of(number, corpus, runner, lemmatizer, files))
        rows = [asdict(c) | {"difference": c.difference} for part in cells.values() for c in part]
        show(format, {"cells": rows}, *(paper_table(*table) for table in cells.items()))
    for row in sorted({str(c["row"]) for c in rows if c["not_run"]} & {*OUTSIDE_LEMMATIZERS}):
        note(f"Note: an outside tool's output can fill the row {row}, with --lemmas {row}=FILE.")


@click.command("compare")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@_baseline_option
@click.option("--resamples", type=click.IntRange(100), default=10_000, help="Of the bootstrap.")
@click.option("--seed", type=options.SEED, default=0, help="Of the bootstrap.")
@format_option
def compare(files: tuple[Path, ...], format: str, **given: Any) -> None:
    """Test whether stored results differ significantly.

    FILES are JSON files or output folders from `evaluate` or `benchmark`. Every two of their
    results from the same corpus and folds are compared.
    """
    comparison = sts.compare([r for path in files for r in sts.load_results(path)], **given)
    show(format, comparison.document(), comparison.table())


def _take_inputs(given: dict[str, Any], *more_outputs: Path | None) -> dict[str, Any]:
    """Open the preprocessors in `given`, and take out the options for a corpus."""
    from stsfinegrain.experiments.grid import listed
    from stsfinegrain.experiments.results import FILES

    outputs = [given["output"] and given["output"] / name for name in FILES]
    inputs = (path for name in given.keys() - {"output"} for path in listed(given[name]))
    refuse_overwriting([*outputs, *more_outputs], inputs)
    taken = {name: given.pop(name) for name in sts.Preprocessor().get_params() if name in given}
    normalizers = dict.fromkeys(taken.pop("normalizer") or [None])
    given["preprocessors"] = [sts.Preprocessor(name, **taken) for name in normalizers]
    return {name: given.pop(name) for name in options.READING if name in given}


def _run_and_show(run: Callable[..., Any], output: Path | None, format: str, **given: Any) -> None:
    from stsfinegrain.experiments.checkpoints import Checkpoints

    with Checkpoints(output and output / "folds") as checkpoints:
        with progress("Steps") as update:
            results = run(**given, checkpoints=checkpoints, progress=update)
        if format == "json":
            show(format, results.document())
        else:
            show(format, None, *results.tables(format))
        if output:
            results.write(output)
            note(f"Wrote {output / 'report.html'}, with the results beside it.")
