"""`stsfinegrain reproduce`."""

from dataclasses import asdict
from functools import partial

import click

from stsfinegrain.cli import options
from stsfinegrain.cli.output import format_option, show
from stsfinegrain.cli.running import evaluator


@click.command("reproduce")
@click.option("--table", "tables", type=click.IntRange(2, 6), multiple=True, help="Only this one.")
@click.option("--lemmatizer", default="lemmagen", help="What stands in for ReLDI's lemmatizer.")
@click.option(
    "--lemmas",
    metavar="ROW=FILE",
    multiple=True,
    help="CoNLL-U from the real btagger-suffix, btagger-suffix-prefix, cst or reldi.",
)
@options.plugin_option
@options.jobs_option
@options.scheduler_option
@format_option
def command(
    tables: tuple[int, ...],
    lemmatizer: str,
    lemmas: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    format: str,
) -> None:
    """Print the paper's Tables 2 to 6, with our figures beside the published ones."""
    from stsfinegrain.data.corpora.corpus import load_corpus
    from stsfinegrain.experiments.paper.reproduction import Reproduction, paper_table, parse_lemmas
    from stsfinegrain.normalizers.base import NORMALIZERS

    NORMALIZERS.get(lemmatizer)  # so that a misspelt name fails now, and not minutes in
    files, corpus = parse_lemmas(lemmas), load_corpus("sts.news.sr")
    cells = {}
    with evaluator(jobs, scheduler) as evaluate:
        for number in sorted(set(tables or range(2, 7))):
            run = partial(evaluate, description=f"Table {number}, folds of one row")
            cells[number] = list(Reproduction(corpus, run, lemmatizer, files).cells(number))
        records = [
            asdict(c) | {"difference": c.difference} for part in cells.values() for c in part
        ]
        show(format, {"cells": records}, *(paper_table(*table) for table in cells.items()))
