"""`stsfinegrain train`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from stsfinegrain.cli import options
from stsfinegrain.cli.output import format_option, progress, show
from stsfinegrain.cli.scorers import mention_licence
from stsfinegrain.tables import Table


@click.command("train")
@click.option("--model", default="ensemble", help="The model, by name.")
@click.option("--corpus", metavar="NAME|FILE", default="sts.news.sr", help="Scored pairs.")
@click.option("--output", type=click.Path(dir_okay=False), required=True, help="The model file.")
@click.option("--normalizer", show_default="snowball", help="The stemmer or lemmatizer.")
@click.option("--scale", type=(float, float), metavar="LOW HIGH", help="If the guess is wrong.")
@options.param_option
@options.scores_option
@options.columns_option
@options.text_options
@options.resource_options
@format_option
def command(
    model: str,
    corpus: str,
    output: str,
    scale: tuple[float, float] | None,
    params: dict[str, Any],
    scores: Path | None,
    columns: str | None,
    format: str,
    **preprocessing: Any,
) -> None:
    """Fit a model to a whole corpus, and save it for `score`, `explain` and `dedupe`.

    Diacritics are folded, unless the tokens must meet your own files as they stand
    (--pretokenized, --keyed-by normalized) or you say --keep-diacritics.
    """
    from stsfinegrain.data.atomic import refuse_overwriting, replacing
    from stsfinegrain.data.corpus import load_corpus
    from stsfinegrain.models.catalog import make_model
    from stsfinegrain.preprocessing.preprocessor import Preprocessor
    from stsfinegrain.scoring.training import train

    source = click.get_current_context().get_parameter_source("fold_diacritics")
    if source is ParameterSource.DEFAULT:
        as_they_stand = preprocessing["pretokenized"] or preprocessing["keyed_by"] == "normalized"
        preprocessing["fold_diacritics"] = not as_they_stand
    refuse_overwriting(
        output, [corpus, scores, preprocessing["vectors"], preprocessing["frequencies"]]
    )
    unfitted = make_model(model, **params)
    loaded = load_corpus(corpus, scores=scores, columns=columns)
    # Opened first, so that an unwritable place shows before hours of training.
    with replacing(output) as path, progress(f"Training {model}"):
        scorer = train(unfitted, loaded, Preprocessor(**preprocessing), scale=scale)
        scorer.save(path)
    mention_licence(scorer)
    document = {"model": model, "corpus": loaded.name, "n_pairs": len(loaded), "output": output}
    span = "{:g} to {:g}".format(*scorer.scale)
    table = Table(["model", "corpus", "pairs", "saved in", "scale"], [[*document.values(), span]])
    show(format, document | {"scale": scorer.scale}, table)
