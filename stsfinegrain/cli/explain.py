"""`stsfinegrain explain`."""

from typing import Any

import click

from stsfinegrain.cli.output import format_option, show
from stsfinegrain.cli.scorers import check_texts, open_scorer, scorer_options


@click.command("explain")
@click.argument("texts", nargs=2, metavar="TEXT TEXT")
@scorer_options
@format_option
def command(texts: tuple[str, str], format: str, **chosen: Any) -> None:
    """Show which words of two texts are matched, which are left over, and what conflicts."""
    from stsfinegrain.scoring.explanation import explain

    check_texts(*texts)
    found = explain(*texts, scorer=open_scorer(**chosen))
    document = vars(found) | {
        "matches": [match._asdict() for match in found.matches],
        "conflicts": [conflict._asdict() for conflict in found.conflicts],
    }
    show(format, document, found.table())
