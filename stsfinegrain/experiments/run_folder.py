"""The data files in a run's folder."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from stsfinegrain._typing import PathLike
from stsfinegrain.experiments.metrics import Fold
from stsfinegrain.experiments.standings import Standings
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.rendering import PrintedTable

_WHICH_RUN = ("label", "corpus", "seed", "seen")


def files_in(folder: PathLike) -> list[Path]:
    """Return the files that a run writes."""
    names = "results.json", "predictions.csv", "weights.csv", "report.html"
    return [Path(folder) / name for name in names]


def write_together(contents: Mapping[Path, str]) -> None:
    """Replace the files only once all the new ones are on disk, so that a full disk mixes none."""
    with ExitStack() as stack:
        for path, text in contents.items():
            with stack.enter_context(replacing(path)).open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())


def predictions_table(standings: Standings) -> PrintedTable:
    """Return a row for each held-out prediction."""
    rows = [
        [r.model, r.normalizer, number, pair, repr(float(r.gold[pair])), found, *which]
        for label, r in zip(standings.labels, standings.results, strict=True)
        for which in [(label, r.corpus, r.seed, r.seen)]
        for number, fold in enumerate(r.folds)
        for pair, found in zip(fold.test_indices, fold.predictions.tolist(), strict=True)
    ]
    columns = ["model", "normalizer", "fold", "pair", "gold", "prediction", *_WHICH_RUN]
    return PrintedTable(columns, rows, digits=12)


def weights_table(standings: Standings) -> PrintedTable:
    """Return a row for each value that a fold learned."""
    rows = [
        [r.model, r.normalizer, number, name, value, label, r.corpus, r.seed, r.seen]
        for label, r in zip(standings.labels, standings.results, strict=True)
        for number, fold in enumerate(r.folds)
        for name, value in (single_values(fold) | _class_values(fold.params)).items()
    ]
    return PrintedTable(["model", "normalizer", "fold", "parameter", "value", *_WHICH_RUN], rows)


def single_values(fold: Fold) -> dict[str, Any]:
    """Return the numbers and names that a fold learned or chose."""
    values = {k: v for k, v in fold.params.items() if isinstance(v, int | float | str | None)}
    return values if fold.threshold is None else values | {"threshold": fold.threshold}


def has_class_weights(params: dict[str, Any]) -> bool:
    """Tell whether these are what a part-of-speech model learns."""
    return isinstance(params.get("weights"), dict) and "forbidden" in params


def _class_values(params: dict[str, Any]) -> dict[str, Any]:
    if not has_class_weights(params):
        return {}
    weights = {f"weight {name}": weight for name, weight in params["weights"].items()}
    return weights | {f"pairing {names}": "forbidden" for names in params["forbidden"]}
