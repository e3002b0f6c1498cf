"""`stsfinegrain train`."""

from typing import Any

import click

import stsfinegrain as sts
from stsfinegrain.cli import options
from stsfinegrain.cli.output import format_option, note, progress, show
from stsfinegrain.io.atomic import refuse_overwriting, replacing
from stsfinegrain.io.rendering import PrintedTable

_FOLDED = {"fold_diacritics": True, "folding": "full"}
_AS_THEY_STAND = {"fold_diacritics": False, "folding": "basic"}


@click.command("train", context_settings={"default_map": _FOLDED})
@click.option(
    "--model", default="ensemble", help="The model, by name. `general` adapts the default scorer."
)
@options.single_option(
    "--corpus", metavar="NAME|FILE", default=["sts.news.sr"], help="Scored pairs."
)
@click.option("--output", type=click.Path(dir_okay=False), required=True, help="The model file.")
@click.option("--normalizer", show_default="snowball", help="The stemmer or lemmatizer.")
@click.option("--scale", type=(float, float), metavar="LOW HIGH", help="If the guess is wrong.")
@click.option(
    "--folds",
    type=click.IntRange(0),
    show_default="5, or 0 for a fine-tuning",
    help="For the cross-validated figure; 0 skips it.",
)
@click.option(
    "--store-hashes",
    is_flag=True,
    help="Keep a hash of each sentence, which tells a test, and anyone else, what it has seen.",
)
@options.scores_option
@options.table_options
@options.fitting_options
@format_option
def command(model: str, corpus: str, output: str, format: str, **given: Any) -> None:
    """Fit a model to a whole corpus, and save it for `score`, `search` and `dedupe`.

    Diacritics are folded and the folding is full, unless you say otherwise or the tokens must meet
    your own files as they stand (--pretokenized, --keyed-by normalized).
    """
    from stsfinegrain.experiments.grid import with_params
    from stsfinegrain.experiments.training import describe_validation, train_and_validate

    if given["pretokenized"] or given["keyed_by"] == "normalized":
        given |= {k: v for k, v in _AS_THEY_STAND.items() if not options.typed([k])}
    refuse_overwriting(output, [corpus, given["scores"], given["vectors"], given["frequencies"]])
    params = given.pop("params")
    for name in (name for name, values in params.items() if len(values) > 1):
        note(f"Note: train fits one model, so it takes the last {name}. `evaluate` tries them all.")
    unfitted = with_params(model, {name: values[-1] for name, values in params.items()})
    loaded = sts.load_corpus(corpus, **{name: given.pop(name) for name in options.READING})
    how = given.pop("scale"), given.pop("folds"), given.pop("store_hashes")
    preprocessor = sts.Preprocessor(**given)
    # Opened first, so that an unwritable place shows before hours of training.
    with replacing(output) as path, progress(f"Training {model}") as update:
        scorer, found = train_and_validate(unfitted, loaded, preprocessor, *how, update)
        scorer.save(path)
    scorer.with_licence_noted()

    document = {"model": model, "corpus": loaded.name, "n_pairs": len(loaded), "output": output}
    row = [*document.values(), "{:g} to {:g}".format(*scorer.scale)]
    notes, figures = [], None
    if found:
        notes = [describe_validation(*found)]
        figures = {name: getattr(found[0], name) for name in ("metric", "value", "interval")}
        figures |= {"folds": len(found[0].folds), "note": notes[0]}
        figures["default_value"] = found[1].value if found[1:] else None
    table = PrintedTable(["model", "corpus", "pairs", "saved in", "scale"], [row], notes=notes)
    show(format, document | {"scale": scorer.scale, "cross_validation": figures}, table)
