"""Choosing the least score, or the least relevance, that gives a precision on labelled examples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.data.layouts import NAMES, columns_for
from stsfinegrain.data.pairs import column_list
from stsfinegrain.errors import InputError
from stsfinegrain.io.tables import read_table
from stsfinegrain.models.checks import check_param, is_between
from stsfinegrain.scoring.finding import GivenScorer, find_scorer
from stsfinegrain.search.index import Index

_FOLDS = 10
_MATCH = 0.8  # the least graded label of a match, as a share of its scale
_ROW_NAMES = "(right|match)?(row|line)|red|ред|odgovor|одговор"
_CHOOSE = 'Name the queries and their right rows with `columns="QUERY,ROW"`.'


@dataclass(frozen=True)
class Threshold:
    """A threshold, and what to expect of it on new examples.

    Args:
        value: The least score of a match, or the least relevance of an answer.
        precision: The share of the accepted examples that were right, where each was judged by a
            threshold that was chosen without it. NaN if none was accepted.
        recall: Likewise, the share of the matches, or of the answerable queries, that were found.
        n_examples: The number of pairs or queries.
        n_positive: How many of them are matches, or are answerable.
    """

    value: float
    precision: float
    recall: float
    n_examples: int
    n_positive: int


def choose_threshold(
    examples: Any,
    precision: float = 0.9,
    *,
    index: Index | None = None,
    scorer: GivenScorer = None,
    columns: str | Sequence[str | int] | None = None,
    **reading: Any,
) -> Threshold:
    """Find the lowest threshold at which the labelled examples have the precision asked.

    Args:
        examples: A file, a data frame or rows. Without an `index`, they are pairs of texts with a
            label: 1 for a match, or a graded one, where 4 of 5 or more is a match. With one, each
            is a query and its right row, by key, text or number, which is blank if it has none.
        precision: The share of what is accepted that must be right.
        index: The index that the queries are for. The threshold is then a `min_relevance`.
        scorer: For pairs, a `Scorer`, its name or its file. By default `general`.
        columns: The examples' columns, by name or by number from 1, where they are not evident.
        **reading: A file's `sheet`, and whether it has a `header`.

    Returns:
        The threshold, with its cross-validated precision and recall.
    """
    is_valid = is_between(precision, 0, 1) and precision > 0
    check_param("precision", precision, is_valid, "a share above 0, up to 1, such as 0.9")
    if index is None:
        corpus = load_corpus(examples, columns=columns, **reading)
        values, (low, high) = find_scorer(scorer).score(corpus.texts), corpus.scale
        is_right = is_positive = corpus.scores >= low + _MATCH * (high - low)
    else:
        queries, answers = _queries_and_answers(examples, columns, index, reading)
        firsts = [hits[0] if hits else None for hits in index.query_all(queries, top=1)]
        values = np.array([hit.relevance if hit else -np.inf for hit in firsts])
        is_right = np.array([bool(h and h.text == a) for h, a in zip(firsts, answers, strict=True)])
        is_positive = np.array([answer is not None for answer in answers])
    if is_right.all() or not is_right.any():
        raise InputError(
            f"{'All' if is_right.any() else 'None'} of the {len(values):,} examples are right, so "
            "they show no threshold. Give matches and near misses, or queries with no answer."
        )
    if math.isinf(value := _lowest(values, is_right, precision)):
        raise InputError(f"No threshold gives a precision of {precision:g}. Ask for a lower one.")
    folds = np.random.default_rng(0).permutation(len(values)) % _FOLDS
    held_out = [_lowest(values[folds != n], is_right[folds != n], precision) for n in range(_FOLDS)]
    accepted = values >= np.array(held_out)[folds]
    found = int((accepted & is_right).sum())
    n_accepted, n_positive = int(accepted.sum()), int(is_positive.sum())
    share_right = found / n_accepted if n_accepted else math.nan
    return Threshold(value, share_right, found / n_positive, len(values), n_positive)


def _lowest(values: np.ndarray, is_right: np.ndarray, precision: float) -> float:
    """Return a short decimal that accepts just the most examples that have the precision."""
    order = np.argsort(-values)
    ranked, right = np.append(values[order], -np.inf), is_right[order]
    is_cut = (ranked[:-1] > ranked[1:]) & (
        right.cumsum() / np.arange(1, len(right) + 1) >= precision
    )
    if not is_cut.any():
        return math.inf
    found = right.cumsum() * is_cut
    last, below = ranked[found.argmax() :][:2]  # no lower than the last right example needs
    rounded = (math.floor(last * 10**digits) / 10**digits for digits in range(2, 16))
    return next((value for value in rounded if below < value <= last), float(last))


def _queries_and_answers(
    source: Any, columns: str | Sequence[str | int] | None, index: Index, reading: dict[str, Any]
) -> tuple[list[str], list[str | None]]:
    """Return the queries, and the text of each one's right row."""
    wanted = column_list(columns)
    known = "|".join([NAMES["text"], NAMES["id"], NAMES["answer"], _ROW_NAMES])
    table, rows = read_table(source, wanted, known=known, **reading), index.rows
    if len(wanted) != 2 and (wanted or table.width != 2):
        raise InputError(f"{table.where()}: two columns are needed. {_CHOOSE}")
    second = int(columns_for("text", table.header or []) == [1])  # whether the queries come second
    query, answer = [table.column(c, _CHOOSE) for c in wanted] or (second, 1 - second)
    numbers = {str(at + 1): at for at in range(len(index))}
    places = rows.positions_by_key(rows.key) if rows.key else numbers
    texts = {text: text for text in rows.texts} | {k: rows.text_at(at) for k, at in places.items()}
    examples = []
    for row in table.rows:
        cells = table.cells(row._replace(cells=row.cells + [""] * (table.width - len(row.cells))))
        name = cells[answer].strip()
        name = name if name in texts else name.removesuffix(".0")  # pandas, beside a NaN
        if name and name not in texts:
            raise InputError(
                f"{table.where(row.line)}: '{name:.40}' is no row's text or "
                f"{'key' if rows.key else 'number'}. Correct it, or leave it blank for no answer."
            )
        examples.append((cells[query], texts[name] if name else None))
    return [query for query, _ in examples], [answer for _, answer in examples]
