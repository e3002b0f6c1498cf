"""`stsfinegrain compare`."""

from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.options import baseline_option
from stsfinegrain.cli.output import format_option, show


@click.command("compare")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@baseline_option
@click.option("--resamples", type=click.IntRange(100), default=10_000, help="Of the bootstrap.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the bootstrap.")
@format_option
def command(files: tuple[Path, ...], format: str, **options: Any) -> None:
    """Test whether stored results differ significantly.

    FILES are JSON files or output folders from `evaluate` or `benchmark`. Every two of their
    results from the same corpus and folds are compared.
    """
    from stsfinegrain.experiments.comparison import compare
    from stsfinegrain.experiments.results import load_results

    comparison = compare([result for path in files for result in load_results(path)], **options)
    show(format, comparison.document(), comparison.table())
