"""The paper's Tables 2 to 6, cell by cell, with our figure beside each published one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpus import Corpus
from stsfinegrain.errors import ResourceError
from stsfinegrain.experiments import published
from stsfinegrain.experiments.corpus_statistics import describe_corpus, measure_agreement
from stsfinegrain.experiments.evaluation import evaluate
from stsfinegrain.experiments.protocols import make_plan
from stsfinegrain.experiments.runner import Runner
from stsfinegrain.experiments.systems import ModelSystem, Prepared
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.models.catalog import PAPER_MODELS, make_model
from stsfinegrain.preprocessing.preprocessor import Preprocessor

OUTSIDE_LEMMATIZERS = ("btagger-suffix", "btagger-suffix-prefix", "cst", "reldi")
JOINT_VECTOR_SCALE = 6  # the best on CLSS.news.sr: scripts/choose_joint_scale.py
_PARAMS = {"joint": {"vector_scale": JOINT_VECTOR_SCALE}}
_TABLE_4: dict[str, dict[str, Any]] = {
    "whitespace": {"tokenizer": "whitespace"},
    "none": {"normalizer": "none"},
    "negation": {"normalizer": "none", "negation": True},
}
_MODEL_STAND_INS = {
    "V": PAPER_MODELS[1:],
    "S": ("joint",),
    "F": ("linstss", "pos-tf-stss"),
    "T": PAPER_MODELS[5:],
}
_ROW_STAND_INS = {"negation": "N", **dict(zip(OUTSIDE_LEMMATIZERS, "BBCL", strict=True))}
_STAND_INS = {
    "V": "V: the bundled vectors, keyed by surface word, for skip-gram vectors trained on srWaC.",
    "S": f"S: vector_scale={JOINT_VECTOR_SCALE}, chosen on CLSS.news.sr, for the length of "
    "skip-gram vectors.",
    "F": "F: wordfreq's frequencies for counts from srWaC.",
    "T": "T: the bundled CRF tagger for the 2016 ReLDI tagger.",
    "N": "N: our list of negation words; the paper gives none.",
    "B": "B: BTagger's method, rebuilt and trained on SETimes.SR, for BTagger and its models.",
    "C": "C: CST's rules from MULTEXT-East, sparing function words, for the model of Agić et al.",
    "L": "L: the chosen lemmatizer (lemmagen by default) for the ReLDI lemmatizer.",
}
_TITLES = {
    2: "Table 2: each annotator's r against the mean of the others",
    3: "Table 3: the corpus",
    4: "Table 4: tokenization and negation, r over the whole corpus",
    5: "Table 5: stemmers and lemmatizers, r over the whole corpus",
    6: "Table 6: mean r over 10 folds, the paper's and a true partition's (cv)",
}


@dataclass(frozen=True)
class Cell:
    """One figure of the paper. Where `ours` is None, `not_run` says why."""

    table: int
    row: str
    model: str | None
    published: float
    ours: float | None
    ours_cv: float | None = None
    stand_ins: str = ""
    not_run: str | None = None

    @property
    def difference(self) -> float | None:
        """Ours minus the published figure, at the four decimals of the paper."""
        return None if self.ours is None else round(self.ours - self.published, 4) + 0


def cells_of(
    table: int, corpus: Corpus, runner: Runner, lemmatizer: str, lemmas: Mapping[str, PathLike]
) -> Iterator[Cell]:
    """Work out a table's cells. `lemmas` has a CoNLL-U file for each outside lemmatizer at hand."""
    if table in published.CORPUS_TABLES:
        theirs = published.CORPUS_TABLES[table].items()
        for (row, figure), ours in zip(theirs, _corpus_figures(table, corpus), strict=True):
            yield Cell(table, row, None, figure, ours)
        return
    options = _TABLE_4 | {"reldi": {"normalizer": lemmatizer}}
    options |= {row: {"conllu": path} for row, path in lemmas.items()}
    plans = [make_plan(corpus, name) for name in (["paper", "cv"] if table == 6 else ["full"])]
    rows = published.CROSS_VALIDATED if table == 6 else published.WHOLE_CORPUS
    for row in (row for row in rows if table == 6 or (row in _TABLE_4) == (table == 4)):
        figures = dict(zip(PAPER_MODELS, rows[row], strict=False))
        try:
            pairs = Preprocessor(**options.get(row, {"normalizer": row})).transform(corpus.texts)
        except ResourceError as error:
            yield from (
                Cell(table, row, *cell, None, not_run=str(error)) for cell in figures.items()
            )
            continue
        prepared = {corpus: Prepared(pairs)}.__getitem__
        systems = [ModelSystem(make_model(m, **_PARAMS.get(m, {})), prepared) for m in figures]
        results = evaluate((s.schedule(plan) for plan in plans for s in systems), runner)
        for name, figure in figures.items():
            ours, cv, *_ = *(result.pearson for result in results if result.model == name), None
            yield Cell(table, row, name, figure, ours, cv, _stand_ins(row, name, row in lemmas))


def _corpus_figures(table: int, corpus: Corpus) -> list[float]:
    if table == 2:
        agreement = measure_agreement(np.asarray(corpus.ratings))
        return [*agreement.against_others, agreement.mean]
    found = describe_corpus(corpus)
    facts = found.n_pairs, found.n_tokens, found.tokens_per_text, found.mean_score
    return [*facts, *found.score_percentages.values()]


def _stand_ins(row: str, model: str, has_real_tool: bool) -> str:
    letters = [letter for letter, models in _MODEL_STAND_INS.items() if model in models]
    if has_real_tool:
        return " ".join(letter for letter in letters if letter != "T")
    return " ".join([*letters, *_ROW_STAND_INS.get(row, "")])


def paper_table(number: int, cells: Sequence[Cell]) -> PrintedTable:
    """Lay out one table's cells."""
    if number < 4:
        rows = [[cell.row, f"{cell.published:,}", cell.ours, cell.difference] for cell in cells]
        note = "The published figures are rounded."
        return PrintedTable(
            ["figure", "published", "ours", "difference"], rows, _TITLES[number], [note]
        )
    columns = ["preprocessing", "model", "published", "ours", "difference"]
    rows = [
        [cell.row, cell.model, cell.published]
        + (["not run", None] if cell.ours is None else [cell.ours, f"{cell.difference:+.4f}"])
        + [cell.ours_cv] * (number == 6)
        + [cell.stand_ins]
        for cell in cells
    ]
    notes = [text for key, text in _STAND_INS.items() if any(key in c.stand_ins for c in cells)]
    notes += dict.fromkeys(
        f"{cell.row} was not run. {cell.not_run}" for cell in cells if cell.not_run
    )
    return PrintedTable(
        [*columns, *["ours, cv"] * (number == 6), "stand-ins"], rows, _TITLES[number], notes
    )
