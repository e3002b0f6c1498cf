"""What `vectors train` and `frequencies count` share."""

from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.options import text_options
from stsfinegrain.cli.output import format_option, show
from stsfinegrain.io.rendering import PrintedTable


def building_options(function: Any) -> Any:
    """Add the texts, the output, the format and a `Preprocessor`'s keyword arguments."""
    text_file = click.Path(exists=True, dir_okay=False, allow_dash=True)
    for option in (
        format_option,
        text_options,
        click.option("--normalizer", default="none", help="The stemmer or lemmatizer, by name."),
        click.option(
            "--output",
            type=click.Path(path_type=Path),
            required=True,
            help="The file to write; compressed if its name ends in .gz, .bz2 or .xz.",
        ),
        click.argument("files", type=text_file, nargs=-1, required=True),
    ):
        function = option(function)
    return function


def show_built(
    format: str, kind: str, output: Path, size: tuple[int, int], text: dict[str, Any]
) -> None:
    """Print the new file's size, and the options that it is used with."""
    usage = [f"--{kind} {output}"]
    flags = [
        f"--{flag.replace('_', '-')}" for flag in ("negation", "fold_diacritics") if text[flag]
    ]
    if text["normalizer"] != "none" or flags:
        usage += ["--keyed-by normalized", f"--normalizer {text['normalizer']}", *flags]
    words, tokens = size
    table = PrintedTable(
        ["file", "words", "tokens"],
        [[output, words, tokens]],
        notes=[f"Use it with: {' '.join(usage)}"],
    )
    show(format, {"file": str(output), "words": words, "tokens": tokens}, table)
