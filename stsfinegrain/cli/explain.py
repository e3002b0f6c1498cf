"""`stsfinegrain explain`."""

from typing import Any

import click

from stsfinegrain.cli.output import format_option, show
from stsfinegrain.cli.scorers import check_not_blank, open_scorer, scorer_options


@click.command("explain")
@click.argument("texts", nargs=2, metavar="TEXT TEXT")
@scorer_options
@format_option
def command(texts: tuple[str, str], format: str, **chosen: Any) -> None:
    """Show which words of two texts are matched, how strongly, and which are left over."""
    from stsfinegrain.scoring.explanation import explain

    check_not_blank(*texts)
    found = explain(*texts, scorer=open_scorer(**chosen))
    document = vars(found) | {"matches": [match._asdict() for match in found.matches]}
    show(format, document, found.table())
