"""`stsfinegrain compare`."""

from dataclasses import asdict
from pathlib import Path

import click

from stsfinegrain.cli.output import format_option, show


@click.command("compare")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--resamples", type=click.IntRange(100), default=10_000, help="Of the bootstrap.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the bootstrap.")
@format_option
def command(files: tuple[Path, ...], resamples: int, seed: int, format: str) -> None:
    """Test whether stored results differ significantly.

    FILES are JSON files or output folders from `evaluate`. Every two of their results are compared.
    """
    from stsfinegrain.experiments.comparison import compare
    from stsfinegrain.experiments.result_files import load_results

    paths = [path / "results.json" if path.is_dir() else path for path in files]
    results = [result for path in paths for result in load_results(path)]
    comparison = compare(results, resamples=resamples, seed=seed)
    document = {"comparisons": [asdict(d) for d in comparison.differences], "resamples": resamples}
    show(format, document, comparison.table())
