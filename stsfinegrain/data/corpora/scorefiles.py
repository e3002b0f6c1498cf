"""Files with one score on each line."""

from collections.abc import Sequence

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora.headers import columns_for
from stsfinegrain.data.corpora.layouts import SKIPPED
from stsfinegrain.errors import InputError
from stsfinegrain.io.numerals import parse_number
from stsfinegrain.io.textfiles import Line, read_lines

SKIP_THEM = "or skip such rows with --skip-unscored."


def scores_for_pairs(
    path: PathLike, pairs_path: PathLike, pair_lines: Sequence[int], allow_missing: bool
) -> list[float | None]:
    """Read a score for each pair. A blank line stands for a missing one, as in SemEval's files.

    Blank lines mean nothing where there is a score for each pair without them.
    """
    lines = _lines(path)
    filled = [line for line in lines if line[1]]
    if len(filled) >= len(pair_lines):
        lines = filled
    while len(lines) > len(pair_lines) and not lines[-1][1]:
        lines.pop()
    if len(lines) != len(pair_lines):
        where = (
            f"{path}, line {lines[len(pair_lines)][0]}: a score without a pair"
            if len(lines) > len(pair_lines)
            else f"{pairs_path}, line {pair_lines[len(lines)]}: a pair without a score"
        )
        blanks = f" and {len(lines) - len(filled)} blank lines," if lines != filled else ""
        raise InputError(
            f"{where}. {path} has {len(filled)} scores{blanks} and {pairs_path} has "
            f"{len(pair_lines)} pairs. Give one score for each pair, in the same order."
        )
    if allow_missing:
        return [parse_number(text) for _, text in lines]
    return [parse_score(text, f"{path}, line {number}") for number, text in lines]


def parse_score(cell: str, where: str, advice: str = SKIP_THEM) -> float:
    """Read a score, or say why there is none."""
    if (score := parse_number(cell)) is not None:
        return score
    problem = {"": "the score is missing", SKIPPED: "the pair was skipped, so it has no score"}.get(
        cell.strip(), f"the score '{cell[:40]}' is not a number"
    )
    raise InputError(f"{where}: {problem}. Write a number such as 3.5, {advice}")


def _lines(path: PathLike) -> list[Line]:
    lines = [(number, text.strip().strip('"')) for number, text in read_lines(path)]
    first = next((at for at, (_, text) in enumerate(lines) if text), None)
    has_header = first is not None and columns_for("score", [lines[first][1]])
    return lines[first + 1 :] if first is not None and has_header else lines
