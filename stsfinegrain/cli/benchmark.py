"""`stsfinegrain benchmark`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli import options
from stsfinegrain.cli.config import config_option
from stsfinegrain.cli.output import format_option
from stsfinegrain.cli.running import load_corpora, open_scorers, protect_inputs, run_and_show


@click.command("benchmark")
@options.scorer_option
@click.option("--model", "models", multiple=True, help="One to fit, if it learns.")
@click.option(
    "--task",
    "tasks",
    metavar="NAME|FILE",
    multiple=True,
    show_default="all that can be had",
    help="Scored pairs to test on.",
)
@click.option(
    "--corpus",
    metavar="NAME|FILE",
    multiple=True,
    callback=options.only_one,
    show_default="sts.news.sr",
    help="What a model is fitted to, where a task has no training part.",
)
@options.normalizers_option
@click.option(
    "--seed",
    type=options.SEED,
    multiple=True,
    default=[0],
    callback=options.only_one,
    help="For the models and any folds.",
)
@options.param_option
@options.baseline_option
@options.columns_option
@options.skip_unscored_option
@options.text_options
@options.folding_option("basic")
@options.resource_options
@options.jobs_option
@options.scheduler_option
@options.run_folder_option
@format_option
@config_option
def command(
    scorers: tuple[str, ...],
    tasks: tuple[str, ...],
    corpus: str | None,
    normalizers: tuple[str, ...],
    output: Path | None,
    format: str,
    **given: Any,
) -> None:
    """Test scorers and models on every task, and print one table.

    Repeat --scorer, --model, --task, --normalizer or --param for more. With no scorer and no
    model, the default scorer stands beside word-overlap.
    """
    from stsfinegrain.data.bundled_resources import DEFAULT_SCORER
    from stsfinegrain.experiments.benchmark import run_benchmark

    reading = {name: given.pop(name) for name in ("columns", "skip_unscored")}
    protect_inputs(output)
    preprocessors = options.take_preprocessors(given, normalizers)
    if not (scorers or given["models"]):
        scorers, given["models"] = (DEFAULT_SCORER,), ["word-overlap"]
    ready = open_scorers(scorers)
    chosen, training = load_corpora([tasks, (corpus,) if corpus else ()], **reading)
    given |= {"tasks": chosen, "corpus": next(iter(training), None), "preprocessors": preprocessors}
    run_and_show(partial(run_benchmark, ready, **given), "Steps", output, format)
