"""`stsfinegrain score` and `explain`."""

import os
from array import array
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import stsfinegrain as sts
from stsfinegrain.cli.inputs import check_decoded, open_scorer
from stsfinegrain.cli.options import columns_option, scorer_options, table_options, take
from stsfinegrain.cli.output import format_option, note, progress, show, stdout
from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import refuse_overwriting
from stsfinegrain.io.rendering import to_json

if TYPE_CHECKING:
    from stsfinegrain.data.pairs import PairRow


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
@table_options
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
    output: Path | None,
    format: str | None,
    **chosen: Any,
) -> None:
    """Score two texts, a file of pairs or two aligned files, from 0 to 5.

    A file's rows are written out again with the score as a last column.
    """
    from stsfinegrain.data.pairs import PairRow, read_pairs
    from stsfinegrain.data.texts import read_aligned
    from stsfinegrain.io.cells import number_cell
    from stsfinegrain.io.files import writing_text
    from stsfinegrain.io.tables import named_format, object_table, write_table

    if len(texts) not in (0, 2) or sum(map(bool, (texts, source, aligned))) != 1:
        raise click.UsageError(
            "Give two texts, each in quotes, or else --input FILE or --aligned FILE FILE."
        )
    if format is None and output is None:  # CSV, where the input's cells may hold tabs
        format = "table" if named_format(source or "") in (None, "tsv") else "csv"
    is_json = (format or named_format(output or "")) == "json"
    reading = take(chosen, "columns")
    refuse_overwriting([output], [*(aligned or ()), *chosen.values(), is_json and source])
    if aligned:
        table, pairs = read_pairs(read_aligned(*aligned, **reading))
    elif source:
        table, pairs = read_pairs(source, **reading)
    else:  # a table with no columns, so that the score alone is written
        _check_texts(*texts)
        table, pairs = object_table([()]), iter([PairRow(1, texts[0], texts[1])])
        if all(map(os.path.isfile, texts)):  # unlike Path, it takes a text of any length
            note(
                "Note: these are the names of two files, and it is the names that are scored. "
                f"For the files' lines, give --aligned {texts[0]} {texts[1]}."
            )
    scorer, scores = open_scorer(**chosen), array("d")
    scored = _scored(pairs, scorer, scores if aligned else None)
    if is_json:
        with writing_text(output) if output else nullcontext(stdout()) as stream:
            values = ("null" if score is None else str(score) for _, score in scored)
            stream.write('{"scores": [' + next(values, ""))  # an early error so leaves nothing
            stream.writelines(f", {value}" for value in values)
            stream.write(f"], {to_json(_mean(scores, scorer.scale))[1:]}\n" if aligned else "]}\n")
    else:
        edits = ((pair.row, [number_cell(score)]) for pair, score in scored)
        format = "tsv" if format == "table" else format
        write_table(table, edits, output or stdout(), ["similarity"], format=format)
    if aligned and (output or not is_json):
        (click.echo if output else note)(_describe(**_mean(scores, scorer.scale)))


@click.command("explain")
@click.argument("texts", nargs=2, metavar="TEXT TEXT")
@scorer_options
@format_option
def explain(texts: tuple[str, str], format: str, **chosen: Any) -> None:
    """Show which words of two texts are matched, which are left over, and what conflicts."""
    _check_texts(*texts)
    found = sts.explain(*texts, scorer=open_scorer(**chosen))
    document = vars(found) | {
        "matches": [match._asdict() for match in found.matches],
        "conflicts": [conflict._asdict() for conflict in found.conflicts],
    }
    show(format, document, found.table())


def _check_texts(*texts: str) -> None:
    """Refuse an argument that is garbled, or empty, as an unset shell variable is."""
    for which, text in zip(("first", "second"), texts, strict=True):
        if not text.strip():
            raise InputError(f"The {which} text is empty. Give two texts, each in quotes.")
        check_decoded(text, f"The {which} text")


def _scored(
    pairs: Iterator["PairRow"], scorer: Any, kept: "array[float] | None"
) -> Iterator[tuple["PairRow", float | None]]:
    """Yield each pair with its score, which is None where a text is blank."""
    from stsfinegrain.scoring.scorer import batches

    count = blank = first_blank = 0
    with progress("Pairs scored") as update:
        for batch in batches(pairs):
            found = scorer.score([(pair.a, pair.b) for pair in batch if pair.a and pair.b]).tolist()
            if kept is not None:
                kept.extend(found)
            scores = iter(found)
            for pair in batch:
                if not (pair.a and pair.b):
                    blank, first_blank = blank + 1, first_blank or pair.line
                yield pair, next(scores) if pair.a and pair.b else None
            update(count := count + len(batch), None)
    if blank:
        note(
            f"Note: {blank:,} of {count:,} pairs have a blank text and get no score, "
            f"the first on line {first_blank}."
        )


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
