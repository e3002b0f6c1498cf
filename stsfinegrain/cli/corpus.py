"""`stsfinegrain corpus`: describe a corpus, measure agreement, and merge annotators' files."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import stsfinegrain as sts
from stsfinegrain.cli import options
from stsfinegrain.cli.output import format_option, note, show
from stsfinegrain.errors import InputError
from stsfinegrain.io.rendering import PrintedTable

if TYPE_CHECKING:
    from stsfinegrain.experiments.corpus_statistics import Agreement

_DEFAULT_CORPUS = "sts.news.sr"
_TEXT_WIDTH = 45


def _parse_scale(context: click.Context, option: click.Parameter, text: str | None) -> range | None:
    from stsfinegrain.annotation.guidelines import parse_scale

    return None if text is None else parse_scale(text)


_scale_option = click.option(
    "--scale", metavar="LOW-HIGH", callback=_parse_scale, help="The scale of all annotators' files."
)


@click.group("corpus")
def command() -> None:
    """Describe a corpus, measure agreement, or merge annotators' files."""


@command.command()
@click.argument("corpus", default=_DEFAULT_CORPUS)
@options.scores_option
@options.columns_option
@options.table_options
@options.skip_unscored_option
@format_option
def stats(corpus: str, format: str, **reading: Any) -> None:
    """Count the pairs, tokens and scores of a corpus.

    CORPUS is a name or a file, sts.news.sr by default.
    """
    from stsfinegrain.experiments.corpus_statistics import describe_corpus

    found = describe_corpus(sts.load_corpus(corpus, **reading))
    rows = [
        ("pairs", found.n_pairs),
        *([("annotators", found.n_annotators)] if found.n_annotators else []),
        ("tokens", found.n_tokens),
        ("types", found.n_types),
        ("tokens a text", found.tokens_per_text),
        ("mean score", found.mean_score),
        *((f"% rounding to {score}", share) for score, share in found.score_percentages.items()),
    ]
    show(format, asdict(found), PrintedTable(["statistic", "value"], rows, found.corpus, digits=2))


@command.command()
@click.argument("sources", nargs=-1, metavar="[CORPUS | FILE FILE...]")
@click.option(
    "--repeat",
    "repeats",
    nargs=2,
    multiple=True,
    metavar="FILE SUBSET",
    help="An annotator's file and a subset that they scored again, for self-agreement.",
)
@_scale_option
@options.table_options
@options.skip_unscored_option
@format_option
def agreement(
    sources: tuple[str, ...],
    repeats: tuple[tuple[str, str], ...],
    scale: range | None,
    format: str,
    **reading: Any,
) -> None:
    """Measure how far annotators agree, with each other and with themselves.

    Give a corpus that has each annotator's ratings (sts.news.sr by default), or two or more
    annotators' files.
    """
    from stsfinegrain.annotation.ratings import join_files, join_passes
    from stsfinegrain.experiments.corpus_statistics import measure_agreement, measure_self_agreement

    sources = sources or (() if repeats else (_DEFAULT_CORPUS,))
    between = None
    if len(sources) != 1 and (reading["sheet"], reading["header"]) != (None, None):
        raise click.UsageError("Annotators' files have no sheets and no header. Leave that out.")
    if len(sources) > 1:
        annotations = join_files(sources, scale)
        between = measure_agreement(annotations.ratings, annotations.annotators)
    elif sources:
        corpus = sts.load_corpus(sources[0], **reading)
        if corpus.ratings is None:
            raise InputError(
                f"{corpus.name} has one score a pair, and no column for each annotator. "
                "Name a merged corpus, or two or more annotators' files."
            )
        between = measure_agreement(corpus.ratings)
    document, tables = (asdict(between), [_agreement_table(between)]) if between else ({}, [])
    if within := [measure_self_agreement(join_passes(r, scale), Path(r[0]).stem) for r in repeats]:
        mean = sum(result.pearson for result in within) / len(within)
        document |= {"self_agreement": list(map(asdict, within)), "self_agreement_mean": mean}
        rows = [(x.annotator, x.n_pairs, x.pearson, x.alpha) for x in within]
        notes = [reason for result in within for reason in result.undefined]
        columns, last = ["annotator", "scored twice", "r", "alpha"], ("mean", None, mean, None)
        tables.append(PrintedTable(columns, [*rows, last], "Self-agreement", notes))
    show(format, document, *tables)


@command.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE FILE...")
@click.option("--output", required=True, metavar="FILE", help="Where to write the corpus.")
@click.option("--top", type=click.IntRange(0), default=10, help="How many disputed pairs to list.")
@_scale_option
@format_option
def merge(files: tuple[str, ...], output: str, top: int, scale: range | None, format: str) -> None:
    """Join annotators' files into a corpus, and list the widest disagreements."""
    from stsfinegrain.annotation.ratings import join_files, write_corpus

    annotations = join_files(files, scale)
    n_pairs = write_corpus(annotations, output)
    disputed = annotations.disagreements()
    note(f"Wrote {output}. Pairs: {n_pairs:,}; annotators: {len(files)}.")
    document = {
        "output": output,
        "n_pairs": n_pairs,
        "annotators": annotations.annotators,
        "left_out_lines": annotations.unrated_lines(),
        "disagreements": disputed[:top],
    }
    cut = _shortened if format == "table" else str
    table = PrintedTable(
        ["line", "spread", *annotations.annotators, "first text", "second text"],
        [(p["line"], p["spread"], *p["ratings"], cut(p["a"]), cut(p["b"])) for p in disputed[:top]],
        title=f"Pairs whose ratings differ: {len(disputed):,}. The widest, by line in {files[0]}:",
    )
    show(format, document, table)


def _agreement_table(found: "Agreement") -> PrintedTable:
    columns = ["annotator", "scored", "r with others", *(f"r with {n}" for n in found.annotators)]
    rows = zip(found.annotators, found.n_ratings, found.against_others, found.pairwise, strict=True)
    blank = [None] * len(found.annotators)
    return PrintedTable(
        columns,
        [
            *((name, scored, r, *pairwise) for name, scored, r, pairwise in rows),
            ("mean", None, found.mean, *blank),
            ("Krippendorff's alpha", None, found.alpha, *blank),
        ],
        title=f"Agreement between annotators (pairs: {found.n_pairs:,})",
        notes=found.undefined,
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _TEXT_WIDTH else text[: _TEXT_WIDTH - 1] + "…"
