"""A run's results together: printed, as a DataFrame, in a JSON file, or in a folder."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import fields
from functools import lru_cache, reduce
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.data.corpus import load_corpus, recognize
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.experiments import tables
from stsfinegrain.experiments.comparison import Standings
from stsfinegrain.experiments.metrics import Fold
from stsfinegrain.experiments.published import published_figure
from stsfinegrain.experiments.report import report_page
from stsfinegrain.experiments.result import Result, figures_of
from stsfinegrain.io.atomic import replacing, withheld, write_text
from stsfinegrain.io.files import check_version, open_bytes
from stsfinegrain.io.rendering import PrintedTable, to_json

FORMAT = "stsfinegrain-results"
VERSION = 3
FILES = ("results.json", "predictions.csv", "weights.csv", "report.html")
_FORMATS = ("table", "json", "csv", "markdown", "latex")
_UNSTORED = ("folds", "withhold", "source")
_STORED = [part.name for part in fields(Result) if part.name not in _UNSTORED]
_MEANS = "Over the seeds, {label} on {corpus}: mean {mean:.4f}, standard deviation {std:.4f}."
_DERIVED = "signature n_pairs value interval pearson pearson_pooled spearman undefined"
_PER_PAIR = {"gold": float, "groups": int, "questions": int, "categories": str}
_standings_of = lru_cache(maxsize=1)(Standings)  # so that all the outputs share one bootstrap


class Results(list[Result]):
    """A list of results that prints as a table.

    Args:
        results: The results.
        baseline: The label of the one to test the others against.
    """

    def __init__(self, results: Iterable[Result] = (), *, baseline: str | None = None) -> None:
        super().__init__(results)
        self.baseline = baseline

    def __str__(self) -> str:
        return self.render()

    @property
    def _standings(self) -> Standings:
        return _standings_of(tuple(self), self.baseline)

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each result, with a column for each hyperparameter too."""
        rows = tables.data_rows(self._standings)
        for row, result in zip(rows, self, strict=True):
            row |= {f"param_{name}": value for name, value in result.hyperparameters.items()}
            row |= {f"value_{name}": value for name, value in result.by_category.items()}
        frame = pandas.DataFrame(rows)
        first = [name for name in ("label", "corpus", "metric", "value") if name in frame]
        return frame[[*first, *frame.columns.drop(first)]]

    def render(self, format: str = "table") -> str:
        """Return them as text, in the `format` table, json, csv, markdown or latex."""
        if format not in _FORMATS:
            raise InputError(f"Unknown format '{format}'. Choose from: {', '.join(_FORMATS)}.")
        if format == "json":
            return to_json(self.document())
        return "\n\n".join(table.render(format) for table in self.tables(format))

    def write(self, folder: PathLike) -> None:
        """Write results.json, predictions.csv, weights.csv and report.html in a `folder`.

        None replaces an earlier file until all are on disk, so that a full disk mixes no runs.
        """
        contents = (
            self.render("json"),
            tables.predictions_table(self._standings).render("csv"),
            tables.weights_table(self._standings).render("csv"),
            report_page(self._standings, self._layout(True, True), self._overview()),
        )
        with ExitStack() as stack:
            for name, text in zip(FILES, contents, strict=True):
                path = stack.enter_context(replacing(Path(folder, name), withheld_by(self)))
                with path.open("wb") as file:
                    file.write(f"{text}\n".encode())
                    file.flush()
                    os.fsync(file.fileno())

    def document(self) -> dict[str, Any]:
        """Return them as JSON values, which hold no text of a corpus."""
        standings = self._standings
        results = [{"label": label, **_to_json(r)} for r, label in standings.labels.items()]
        document = {"format": FORMAT, "version": VERSION, "results": results}
        document |= _present(summary=tables.seed_summary(standings) or None)
        if self.baseline is not None:
            comparison = standings.comparison
            document |= comparison.document() if comparison else {"comparisons": []}
        return document

    def tables(self, format: str) -> list[PrintedTable]:
        """Return the tables to print in that `format`."""
        found = self._layout(format in ("markdown", "latex"), False)
        if format != "csv" or not self:
            return found
        rows, means = tables.data_rows(self._standings), tables.seed_summary(self._standings)
        notes = [note for table in found for note in table.notes] + [*map(_MEANS.format_map, means)]
        body = [[*row.values()] for row in rows]
        return [PrintedTable([*rows[0]], body, notes=[*dict.fromkeys(notes)], digits=6)]

    def _layout(self, marked: bool, ranked: bool) -> list[PrintedTable]:
        return tables.results_tables(self._standings, marked=marked, ranked=ranked)

    def _overview(self) -> dict[str, Any] | None:
        return None


def withheld_by(results: Iterable[Result]) -> int:
    """Return the permission bits that a file must lack, to be as private as all their corpora."""
    return reduce(or_, (result.withhold for result in results), 0)


def save_results(results: Iterable[Result], path: PathLike) -> None:
    """Write results as JSON.

    Args:
        results: The results.
        path: The file, which is replaced whole.
    """
    results = Results(results)
    write_text(path, results.render("json") + "\n", withheld_by(results))


def load_results(path: PathLike) -> Results:
    """Read stored results. Where they leave out a published corpus's gold scores, fetch those.

    Args:
        path: A results file, or an output folder.

    Returns:
        The results.
    """
    path = Path(path, FILES[0]) if Path(path).is_dir() else path
    advice = "Give the JSON of `evaluate` or `benchmark`, or their output folder."
    try:
        with open_bytes(path) as stream:
            document = json.loads(stream.read())
        if document.get("format") != FORMAT:
            raise InputError(f"{path} is not a results file. {advice}")
        is_old = check_version(document["version"], VERSION, path) < VERSION
        stored = map(_migrated, document["results"]) if is_old else document["results"]
        return Results(_from_json(one, withheld(path)) for one in stored)
    except StsError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged or holds no results ({problem}). {advice}") from error


def _to_json(result: Result) -> dict[str, Any]:
    published, stored = published_figure(result), {name: getattr(result, name) for name in _STORED}
    by_pair = _present(**{name: stored.pop(name) for name in _PER_PAIR})
    folds = zip(result.fold_pearsons, result.folds, strict=True)
    return {
        **stored,
        **tables.fields_of(result, _DERIVED),
        **_present(**figures_of(result), by_category=result.by_category or None),
        "published": published and published._asdict(),
        "folds": [{"pearson": r, **_present(**vars(fold))} for r, fold in folds],
        **by_pair,
    }


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Bring a result of version 1 or 2 to this version."""
    record = dict(part.split("=", 1) for part in re.split(r"\|(?=\w+=)", stored["signature"]))
    questions = {"questions": stored["groups"]} if stored.get("metric") == "top1" else {}
    is_bundled = "scorer" in record and stored["model"] in SCORERS  # the others' scale is unknown
    on_scale = is_bundled and recognize(stored["corpus_fingerprint"]) in ("sts.news.sr", "sample")
    return {**stored, **questions, "record": record, "on_scale": on_scale}


def _from_json(stored: dict[str, Any], withhold: int) -> Result:
    given = {name: stored[name] for name in _STORED if name in stored}
    if "gold" not in given and (name := recognize(given["corpus_fingerprint"])):
        given["gold"] = load_corpus(name).scores
    for name in _PER_PAIR.keys() & given.keys():
        values: np.ndarray = np.array(given[name], _PER_PAIR[name]).reshape(len(given["gold"]))
        given[name] = values.tolist() if name == "categories" else values
    result = Result(**given, folds=list(map(Fold.from_json, stored["folds"])), withhold=withhold)
    if result.pooled()[0].max() >= result.n_pairs or (result.kind == "choice") != (
        "questions" in given
    ):
        raise ValueError("its folds or its questions do not fit its gold scores")
    return result
