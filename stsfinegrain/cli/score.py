"""`stsfinegrain score`."""

import os
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from stsfinegrain.cli.options import columns_option
from stsfinegrain.cli.output import note, progress, stdout
from stsfinegrain.cli.scorers import check_texts, open_scorer, scorer_options
from stsfinegrain.io.rendering import to_json

if TYPE_CHECKING:
    from stsfinegrain.data.corpora.pairfiles import PairFile, Row

Scored = Iterable[tuple["Row", float | None]]


@click.command("score")
@click.argument("texts", nargs=-1, metavar="[TEXT TEXT]")
@click.option("--input", "source", metavar="FILE", help="A file of pairs, or - for standard input.")
@click.option(
    "--aligned",
    nargs=2,
    metavar="FILE FILE",
    help="Two files whose lines make pairs. Also gives the mean score.",
)
@columns_option
@click.option(
    "--output",
    type=Path,
    metavar="FILE",
    help="Write here, once all is scored: .tsv, .csv, .jsonl, .xlsx, .parquet or .json.",
)
@scorer_options
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "jsonl", "json"]),
    show_default="by the files' suffixes",
    help="`table` is tab-separated, and `json` holds the scores alone.",
)
def command(
    texts: tuple[str, ...],
    source: str | None,
    aligned: tuple[str, str] | None,
    columns: str | None,
    output: Path | None,
    format: str | None,
    **chosen: Any,
) -> None:
    """Score two texts, a file of pairs or two aligned files, from 0 to 5.

    A file's rows are written out again with the score as a last column.
    """
    from stsfinegrain.io.atomic import refuse_overwriting
    from stsfinegrain.io.streams import writing_text

    if (
        len(texts) not in (0, 2)
        or [bool(texts), source is not None, bool(aligned)].count(True) != 1
    ):
        raise click.UsageError(
            "Give two texts, each in quotes, or else --input FILE or --aligned FILE FILE."
        )
    format = {"table": "tsv"}.get(format or "", format) or _format_of(output, source)
    # A table can gain its column in place, but a workbook would lose its other sheets.
    kept = [*(aligned or ()), *chosen.values(), source if format in ("xlsx", "json") else None]
    refuse_overwriting([output], kept)
    header, rows = _read(texts, source, aligned, columns)
    scorer = open_scorer(**chosen)
    name = source or (aligned[0] if aligned else "")
    tally = _Tally()
    scored, scores = _scored(rows, scorer, tally, keep_scores=bool(aligned)), tally.scores

    if format == "json":
        with ExitStack() as stack:
            stream = stack.enter_context(writing_text(output)) if output else stdout()
            _write_scores(scored, stream)
            mean = _mean(scores, scorer.scale) if aligned else {}
            stream.write("".join(f', "{key}": {to_json(mean[key])}' for key in mean) + "}\n")
    else:
        _write_rows(header, scored, output or stdout(), format, name)
    if tally.blank:
        note(
            f"Note: {tally.blank:,} of {tally.pairs:,} pairs have a blank text and get no score, "
            f"the first on line {tally.first_blank}."
        )
    if aligned and (output or format != "json"):
        (click.echo if output else note)(_describe(**_mean(scores, scorer.scale)))


def _read(
    texts: tuple[str, ...], source: str | None, aligned: tuple[str, str] | None, columns: str | None
) -> "PairFile":
    from stsfinegrain.data.corpora.aligned import read_aligned
    from stsfinegrain.data.corpora.pairfiles import PairFile, Row, read_pairs

    if aligned:
        return read_aligned(*aligned, columns)
    if source is not None:
        return read_pairs(source, columns=columns, scored=False, keep_blank=True)
    check_texts(*texts)
    if all(map(os.path.isfile, texts)):  # unlike Path, it takes a text of any length
        note(
            "Note: these are the names of two files, and it is the names that are scored. "
            f"For the files' lines, give --aligned {texts[0]} {texts[1]}."
        )
    return PairFile(None, iter([Row(1, texts[0], texts[1], None, (), [])]))


def _format_of(output: Path | None, source: str | None) -> str:
    from stsfinegrain.io.records import named_format

    if output is None:  # CSV, where the input's cells may hold tabs and line breaks
        return "tsv" if named_format(source or "") in (None, "tsv") else "csv"
    return named_format(output) or (
        "json" if ".json" in Path(output.name.lower()).suffixes else "tsv"
    )


@dataclass
class _Tally:
    pairs: int = 0
    blank: int = 0
    first_blank: int = 0
    scores: "array[float]" = field(default_factory=lambda: array("d"))


def _scored(rows: Iterator["Row"], scorer: Any, tally: _Tally, keep_scores: bool) -> Scored:
    """Yield each row with its score, which is None where a text is blank."""
    from stsfinegrain.scoring.scorer import in_steps

    with progress("Pairs scored") as update:
        for batch in in_steps(rows):
            found = scorer.score([(r.a, r.b) for r in batch if r.a and r.b]).tolist()
            tally.scores.extend(found if keep_scores else ())
            scores = iter(found)
            for row in batch:
                if row.a and row.b:
                    yield row, next(scores)
                else:
                    tally.blank, tally.first_blank = tally.blank + 1, tally.first_blank or row.line
                    yield row, None
            tally.pairs += len(batch)
            update(tally.pairs, None)


def _mean(scores: "array[float]", scale: tuple[float, float]) -> dict[str, Any]:
    """Return the mean with its 95% t interval, which needs two scores."""
    import numpy as np
    from scipy import stats

    mean, interval = float(np.mean(scores)) if scores else None, None
    if len(scores) > 1:
        unit = np.array(stats.t.interval(0.95, len(scores) - 1))
        interval = np.clip(mean + unit * stats.sem(scores), *scale).tolist()
    return {"mean": mean, "interval": interval, "n_scored": len(scores)}


def _describe(mean: float | None, interval: list[float] | None, n_scored: int) -> str:
    if mean is None:
        return "Mean score: undefined, as no pair has both texts."
    bounds = f"{interval[0]:.2f} to {interval[1]:.2f}" if interval else "undefined"
    return f"Mean score: {mean:.2f} (95% interval: {bounds}; pairs scored: {n_scored:,})"


def _write_scores(scored: Scored, stream: IO[str]) -> None:
    """Write a JSON object up to its closing brace."""
    scores = ("null" if score is None else str(score) for _, score in scored)
    stream.write('{"scores": [' + next(scores, ""))  # an early error so leaves nothing
    stream.writelines(f", {score}" for score in scores)
    stream.write("]")


def _write_rows(
    header: list[str] | None, scored: Scored, output: Path | IO[str], format: str, source: str
) -> None:
    from stsfinegrain.io.cells import number_cell
    from stsfinegrain.io.columns import new_name
    from stsfinegrain.io.records import NAMED_FORMATS
    from stsfinegrain.io.textfiles import look_ahead
    from stsfinegrain.io.writers import writing_rows

    if header is None and format in NAMED_FORMATS:
        ((first, _),), scored = look_ahead(scored, 1)
        header = [""] * len(first.fields)
    names = None if header is None else [*header, new_name("similarity", header)]
    with writing_rows(output, names, format) as write:
        for row, score in scored:
            write([*row.fields, number_cell(score)], f"{source}, line {row.line}")
