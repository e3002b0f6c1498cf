"""A run's results together: as tables, as JSON, as a DataFrame, and as a folder with a report."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora.corpus import Corpus
from stsfinegrain.errors import InputError
from stsfinegrain.experiments.benchmark_table import benchmark_table
from stsfinegrain.experiments.report import report_page
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.result_files import read_results, results_document
from stsfinegrain.experiments.run_folder import (
    files_in,
    predictions_table,
    weights_table,
    write_together,
)
from stsfinegrain.experiments.standings import Standings
from stsfinegrain.experiments.summary import data_records, results_tables, seed_summary
from stsfinegrain.io.rendering import PrintedTable, to_json

if TYPE_CHECKING:
    import pandas

_FORMATS = ("table", "json", "csv", "markdown", "latex")


class Results(list[Result]):
    """A list of results that prints as a table. With a `baseline`, each is tested against it."""

    def __init__(self, results: Iterable[Result] = (), *, baseline: str | None = None) -> None:
        super().__init__(results)
        self.baseline = baseline
        self.corpora: Mapping[str, Corpus] = {}  # by fingerprint, for the report to quote

    def __str__(self) -> str:
        return self.render()

    def to_frame(self) -> "pandas.DataFrame":
        """Return a row for each result, with a column for each hyperparameter too."""
        import pandas

        records = data_records(self._standings())
        for record, result in zip(records, self, strict=True):
            record |= {f"param_{name}": value for name, value in result.hyperparameters.items()}
            record |= {f"value_{name}": value for name, value in result.by_category.items()}
        frame = pandas.DataFrame(records)
        first = [name for name in ("label", "corpus", "metric", "value") if name in frame]
        return frame[[*first, *frame.columns.drop(first)]]

    def render(self, format: str = "table") -> str:
        """Write them as the command prints them: `table`, `json`, `csv`, `markdown` or `latex`."""
        if format not in _FORMATS:
            raise InputError(f"Unknown format '{format}'. Choose from: {', '.join(_FORMATS)}.")
        if format == "json":
            return to_json(self.document())
        return "\n\n".join(table.render(format) for table in self.tables(format))

    def write(self, folder: PathLike) -> None:
        """Write results.json, predictions.csv, weights.csv and report.html: all or none."""
        standings = self._standings()
        page = report_page(
            standings, self._layout(standings, marked=True, ranked=True), self.corpora
        )
        contents = (
            to_json(self._document(standings)) + "\n",
            predictions_table(standings).render("csv") + "\n",
            weights_table(standings).render("csv") + "\n",
            page,
        )
        write_together(dict(zip(files_in(folder), contents, strict=True)))

    def document(self) -> dict[str, Any]:
        """Return them as JSON values."""
        return self._document(self._standings())

    def _document(self, standings: Standings) -> dict[str, Any]:
        document = results_document(self)
        if means := seed_summary(standings):
            document["summary"] = means
        if self.baseline is not None:
            comparison = standings.comparison
            document |= comparison.document() if comparison else {"comparisons": []}
        return document

    def tables(self, format: str) -> list[PrintedTable]:
        """Return the tables to print in that format."""
        standings = self._standings()
        tables = self._layout(standings, marked=format in ("markdown", "latex"), ranked=False)
        if format != "csv" or not self:
            return tables
        records, notes = data_records(standings), [n for table in tables for n in table.notes]
        notes += [
            "Over the seeds, {label} on {corpus}: mean {mean:.4f}, standard deviation {std:.4f}."
            .format(**means)
            for means in seed_summary(standings)
        ]  # fmt: skip
        rows = [list(record.values()) for record in records]
        return [PrintedTable(list(records[0]), rows, notes=list(dict.fromkeys(notes)), digits=6)]

    def _layout(self, standings: Standings, *, marked: bool, ranked: bool) -> list[PrintedTable]:
        return results_tables(standings, marked=marked, ranked=ranked)

    def _standings(self) -> Standings:
        return Standings(tuple(self), self.baseline)


class BenchmarkResults(Results):
    """The results of every system on every task, which print as one table."""

    def _layout(self, standings: Standings, *, marked: bool, ranked: bool) -> list[PrintedTable]:
        return [benchmark_table(standings, marked=marked)]


def load_results(path: PathLike) -> Results:
    """Read a results file, or the one in an output folder."""
    return Results(read_results(Path(path) / "results.json" if Path(path).is_dir() else path))
