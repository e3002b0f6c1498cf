"""`stsfinegrain evaluate`."""

from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli import options
from stsfinegrain.cli.output import format_option, note, show
from stsfinegrain.cli.running import evaluator
from stsfinegrain.errors import InputError, ResourceError


@click.command("evaluate")
@click.option("--corpus", metavar="NAME|FILE", show_default="sts.news.sr", help="Scored pairs.")
@click.option("--model", "names", multiple=True, show_default="the paper's", help="Repeatable.")
@click.option(
    "--normalizer", "normalizers", multiple=True, show_default="snowball", help="Repeatable."
)
@click.option(
    "--protocol",
    type=click.Choice(["cv", "paper", "full"]),
    default="cv",
    help="A true partition, the paper's overlapping folds, or the whole corpus.",
)
@click.option("--folds", type=click.IntRange(2), default=10, help="For cv and paper.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For cv and the models.")
@options.param_option
@options.scores_option
@options.columns_option
@options.text_options
@options.resource_options
@click.option("--tags", type=options.FILE, help="Tags for the corpus, a line for each pair.")
@click.option("--conllu", type=options.FILE, help="Another tool's lemmas and tags for the corpus.")
@click.option("--predictions", type=options.FILE, multiple=True, help="Scores made elsewhere.")
@click.option("--export-folds", type=Path, metavar="FILE", help="Write the folds, and stop.")
@options.jobs_option
@options.scheduler_option
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep results, predictions, weights and a report here.",
)
@format_option
def command(
    corpus: str | None,
    names: tuple[str, ...],
    normalizers: tuple[str, ...],
    protocol: str,
    folds: int,
    seed: int,
    params: dict[str, Any],
    scores: Path | None,
    columns: str | None,
    predictions: tuple[Path, ...],
    export_folds: Path | None,
    jobs: int | None,
    scheduler: str | None,
    output: Path | None,
    format: str,
    **preprocessing: Any,
) -> None:
    """Evaluate models on a corpus, by Pearson's r with its gold scores."""
    from stsfinegrain.data.atomic import refuse_overwriting
    from stsfinegrain.experiments import predictions as outside
    from stsfinegrain.experiments.evaluation import Trial
    from stsfinegrain.experiments.protocols import make_plan
    from stsfinegrain.experiments.report import write_run
    from stsfinegrain.experiments.result_files import results_document
    from stsfinegrain.experiments.summary import data_table, results_table
    from stsfinegrain.models.catalog import PAPER_MODELS
    from stsfinegrain.preprocessing.coverage import open_resources
    from stsfinegrain.preprocessing.preprocessor import Preprocessor

    if not names and not predictions:
        names = PAPER_MODELS[:3] if protocol == "full" else PAPER_MODELS
    models = _models(names, params, seed)
    loaded = _corpus(corpus, scores=scores, columns=columns)
    plan = make_plan(loaded.scores, protocol, folds, seed)
    if export_folds:
        refuse_overwriting(export_folds, [corpus, scores, *predictions, *preprocessing.values()])
        outside.export_folds(plan, export_folds)
        return note(f"Wrote the test pairs of {len(plan.splits)} folds to {export_folds}.")

    trials = [
        Trial(
            Preprocessor(name, **preprocessing).transform(loaded.texts),
            loaded.scores,
            plan,
            loaded.name,
        )
        for name in dict.fromkeys(normalizers or [None])
    ]
    given = [outside.evaluate_predictions(path, trials[0]) for path in predictions]
    cells = [(model, trial) for trial in trials for model in models]
    for trial in trials if models else ():
        open_resources(trial.pairs)
    with evaluator(jobs, scheduler, output) as evaluate:
        results = evaluate(cells) + given
        layout = data_table if format == "csv" else results_table
        show(format, results_document(results), layout(results))
        if output:
            write_run(results, loaded, output)
            note(f"Wrote {output / 'report.html'}, with the results beside it.")
    return None


def _models(names: tuple[str, ...], params: dict[str, Any], seed: int) -> list[Any]:
    """Give each model those of the parameters that it has."""
    from stsfinegrain.models.catalog import make_model

    known = {name: make_model(name).get_params() for name in names}
    choices = sorted(set().union(*known.values()))
    if unknown := params.keys() - choices:
        raise InputError(
            f"None of the chosen models has the parameter '{min(unknown)}'. "
            + (f"Choose from: {', '.join(choices)}." if choices else "They take none.")
        )
    given = {"random_state": seed, **params}
    return [make_model(n, **{k: v for k, v in given.items() if k in known[n]}) for n in known]


def _corpus(name: str | None, **reading: Any) -> Any:
    """Load the corpus. Only one that was not asked for may be replaced by the sample."""
    from stsfinegrain.data.corpus import load_corpus

    try:
        return load_corpus("sts.news.sr" if name is None else name, **reading)
    except ResourceError as error:
        if name is not None:
            raise
        note(f"{error}\nRunning on the bundled sample corpus instead.")
        return load_corpus("sample", **reading)
