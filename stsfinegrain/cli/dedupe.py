"""`stsfinegrain dedupe`."""

from typing import Any

import click

from stsfinegrain.cli.output import format_option, progress, show
from stsfinegrain.cli.scorers import open_scorer, scorer_options
from stsfinegrain.tables import Table


@click.command("dedupe")
@click.argument("file")
@click.option("--threshold", type=float, show_default="4 of 5", help="The least score to report.")
@click.option("--groups-only", is_flag=True, help="List the groups, and not each pair.")
@scorer_options
@format_option
def command(
    file: str, threshold: float | None, groups_only: bool, format: str, **chosen: Any
) -> None:
    """Find near-duplicates in a file with one text on each line, or - for standard input."""
    from stsfinegrain.data.limits import check_text
    from stsfinegrain.data.textfiles import read_lines
    from stsfinegrain.scoring.duplicates import dedupe

    numbered = list(read_lines(file))
    for line, text in numbered:
        check_text(text, f"{file}, line {line}")
    lines, texts = [line for line, _ in numbered], [text.strip() for _, text in numbered]
    scorer = open_scorer(**chosen)
    with progress("Pairs scored") as update:
        found = dedupe(texts, threshold, scorer=scorer, groups_only=groups_only, progress=update)

    document: dict[str, Any] = {"groups": [[lines[i] for i in group] for group in found.groups]}
    if groups_only:
        columns = ["group", "line", "text"]
        rows = [[n, lines[i], texts[i]] for n, group in enumerate(found.groups, 1) for i in group]
    else:
        document["pairs"] = [{"a": lines[a], "b": lines[b], "score": s} for a, b, s in found.pairs]
        group_of = {i: n for n, group in enumerate(found.groups, 1) for i in group}
        columns = ["group", "a", "b", "score", "text a", "text b"]
        rows = sorted(
            [group_of[a], lines[a], lines[b], s, texts[a], texts[b]] for a, b, s in found.pairs
        )
    title = f"Groups of near-duplicates, at {found.threshold:g} or more: {len(found.groups):,}"
    show(format, document, Table(columns, rows, title, digits=2))
