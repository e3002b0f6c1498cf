"""`stsfinegrain evaluate`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli import options
from stsfinegrain.cli.config import config_option
from stsfinegrain.cli.output import format_option, note
from stsfinegrain.cli.running import load_corpora, open_scorers, protect_inputs, run_and_show
from stsfinegrain.errors import InputError


@click.command("evaluate")
@click.option(
    "--corpus",
    "corpora",
    metavar="NAME|FILE",
    multiple=True,
    show_default="sts.news.sr",
    help="Scored pairs.",
)
@click.option(
    "--test",
    "tests",
    metavar="NAME|FILE",
    multiple=True,
    help="Fit to all of --corpus, and test on this one.",
)
@click.option("--model", "models", multiple=True, show_default="the paper's", help="One to fit.")
@options.scorer_option
@options.normalizers_option
@click.option(
    "--protocol",
    type=click.Choice(["cv", "paper", "full", "split"]),
    show_default="split where the corpus has one, else cv",
    help="A true partition, the paper's overlapping folds, the whole corpus, or its fixed split.",
)
@click.option(
    "--metric",
    type=click.Choice(["pearson", "accuracy", "top1"]),
    show_default="by the kind of corpus",
    help="How predictions are judged.",
)
@click.option("--folds", type=click.IntRange(2), default=10, help="For cv and paper.")
@click.option(
    "--seed", "seeds", type=options.SEED, multiple=True, default=[0], help="For cv and the models."
)
@options.param_option
@options.baseline_option
@options.scores_option
@options.columns_option
@options.skip_unscored_option
@options.text_options
@options.folding_option("basic")
@options.resource_options
@click.option("--tags", type=options.FILE, help="Tags for the corpus, a line for each pair.")
@click.option("--conllu", type=options.FILE, help="Another tool's lemmas and tags for the corpus.")
@click.option("--predictions", type=options.FILE, multiple=True, help="Scores made elsewhere.")
@click.option("--export-folds", type=Path, metavar="FILE", help="Write the folds, and stop.")
@options.jobs_option
@options.scheduler_option
@options.run_folder_option
@format_option
@config_option
def command(
    corpora: tuple[str, ...],
    tests: tuple[str, ...],
    scorers: tuple[str, ...],
    normalizers: tuple[str, ...],
    export_folds: Path | None,
    output: Path | None,
    format: str,
    **given: Any,
) -> None:
    """Evaluate models and scorers on a corpus, against its gold scores.

    Repeat --corpus, --test, --model, --scorer, --normalizer, --seed or --param to run every
    combination.
    """
    from stsfinegrain.experiments.experiment import run_experiment
    from stsfinegrain.experiments.grid import default_corpus

    reading = {name: given.pop(name) for name in ("scores", "columns", "skip_unscored")}
    protect_inputs(output, export_folds)
    preprocessors = options.take_preprocessors(given, normalizers)
    ready = open_scorers(scorers)
    sources, tested = load_corpora([corpora, tests], **reading)
    if not (sources or tested):
        sources = [default_corpus(**reading)]
    if export_folds:
        return _export(export_folds, sources, tested, given)
    run = partial(
        run_experiment, corpora=sources, tests=tested, scorers=ready, preprocessors=preprocessors
    )
    return run_and_show(
        partial(run, **given), "Steps" if ready or tests else "Folds", output, format
    )


def _export(path: Path, sources: list[Any], tested: list[Any], given: dict[str, Any]) -> None:
    from stsfinegrain.experiments.predictions import export_folds
    from stsfinegrain.experiments.protocols import plan_for

    if tested or len(sources) > 1 or len(given["seeds"]) > 1:
        raise InputError("--export-folds takes one --corpus and one --seed, and no --test.")
    (seed,) = given["seeds"]
    plan = plan_for(sources[0], given["protocol"], given["folds"], seed, given["metric"])
    export_folds(plan, path)
    note(f"Wrote the test pairs of {len(plan.splits)} folds to {path}.")
