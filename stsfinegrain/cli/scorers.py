"""What `score`, `explain` and `dedupe` share: choosing the scorer."""

from typing import Any

import click

from stsfinegrain.cli import options
from stsfinegrain.cli.output import note
from stsfinegrain.errors import InputError

scorer_options = options.together(
    click.option("--model", metavar="NAME|FILE", default="ensemble", help="A file from `train`."),
    click.option("--vectors", type=options.FILE, help="The model's vectors, if they have moved."),
    click.option("--frequencies", type=options.FILE, help="Its frequencies, if they have moved."),
    options.plugin_option,
)


def open_scorer(model: str, **moved: Any) -> Any:
    """Return the scorer that those options name."""
    from stsfinegrain.scoring.lookup import find_scorer

    scorer = find_scorer(model, **moved)
    mention_licence(scorer)
    return scorer


def mention_licence(scorer: Any) -> None:
    """Say so if a scorer may not be fit for commercial use."""
    if "-NC" in (scorer.licence or ""):
        note(f"Note: trained on {scorer.corpus}, a non-commercial corpus ({scorer.licence}).")


def check_not_blank(*texts: str) -> None:
    """Refuse an empty argument, which is often an unset shell variable."""
    for which, text in zip(("first", "second"), texts, strict=True):
        if not text.strip():
            raise InputError(f"The {which} text is empty. Give two texts, each in quotes.")
