"""Choosing a scorer, which the commands that score share, and `stsfinegrain explain`."""

from typing import Any

import click

from stsfinegrain.cli import options
from stsfinegrain.cli.output import format_option, show
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER
from stsfinegrain.errors import InputError

scorer_options = options.together(
    click.option(
        "--model",
        metavar="NAME|FILE",
        default=DEFAULT_SCORER,
        help="A bundled scorer, which `stsfinegrain list` names, or a file from `train`.",
    ),
    click.option("--vectors", type=options.FILE, help="The model's vectors, if they have moved."),
    click.option("--frequencies", type=options.FILE, help="Its frequencies, if they have moved."),
    options.plugin_option,
)


def open_scorer(model: str, **moved: Any) -> Any:
    """Return the scorer that those options name."""
    from stsfinegrain.scoring.scorer import find_scorer

    return find_scorer(model, **moved)


def check_texts(*texts: str) -> None:
    """Refuse an argument that is garbled, or empty, as an unset shell variable is."""
    for which, text in zip(("first", "second"), texts, strict=True):
        if not text.strip():
            raise InputError(f"The {which} text is empty. Give two texts, each in quotes.")
        check_decoded(text, f"The {which} text")


def check_decoded(argument: str, name: str) -> None:
    # Python turns an argument's bytes that do not fit the locale into lone surrogates.
    if any("\udc80" <= character <= "\udcff" for character in argument):
        raise InputError(
            f"{name} is not in the encoding of your locale, so its letters would be misread. "
            "Set both the terminal and the locale to UTF-8, as with LC_ALL=C.UTF-8."
        )


@click.command("explain")
@click.argument("texts", nargs=2, metavar="TEXT TEXT")
@scorer_options
@format_option
def explain_command(texts: tuple[str, str], format: str, **chosen: Any) -> None:
    """Show which words of two texts are matched, which are left over, and what conflicts."""
    from stsfinegrain.scoring.explanation import explain

    check_texts(*texts)
    found = explain(*texts, scorer=open_scorer(**chosen))
    document = vars(found) | {
        "matches": [match._asdict() for match in found.matches],
        "conflicts": [conflict._asdict() for conflict in found.conflicts],
    }
    show(format, document, found.table())
