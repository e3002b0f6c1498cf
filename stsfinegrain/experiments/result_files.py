"""Results as JSON: what `evaluate` prints and stores, and `compare` reads."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora.corpus import load_corpus, recognize
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.experiments.labels import labels_of
from stsfinegrain.experiments.metrics import METRICS, PEARSON, Fold
from stsfinegrain.experiments.paper.published import published_figure
from stsfinegrain.experiments.result import Result
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.rendering import to_json
from stsfinegrain.io.streams import open_bytes
from stsfinegrain.io.versions import check_version

FORMAT = "stsfinegrain-results"
VERSION = 2
_TEXT_FIELDS = ("model", "normalizer", "corpus", "protocol", "signature", "corpus_fingerprint")
_DICT_FIELDS = ("hyperparameters", "coverage")
_OPTIONAL_FIELDS = ("metric", "trained_on", "seen", "n_seen", "seed")  # the first release had none
_FIGURES = ("n_pairs", "value", "interval", "pearson", "pearson_pooled", "spearman", "undefined")


def results_document(results: Iterable[Result]) -> dict[str, Any]:
    """Return the results as JSON values. They hold no text of the corpus."""
    results = list(results)
    records = list(map(_record, results, labels_of(results)))
    # A reader of version 1 would judge by r, and resample single pairs.
    fits_version_1 = all(r.metric == PEARSON.name and r.groups is None for r in results)
    return {"format": FORMAT, "version": 1 if fits_version_1 else VERSION, "results": records}


def save_results(results: Iterable[Result], path: PathLike) -> None:
    """Write results to a JSON file."""
    write_text(path, to_json(results_document(results)) + "\n")


def read_results(path: PathLike) -> list[Result]:
    """Read a results file. Where it leaves out a published corpus's gold scores, fetch those."""
    advice = "Give a file from `evaluate --output DIR` or `evaluate --format json`."
    try:
        with open_bytes(path) as stream:
            document = json.loads(stream.read())
        if document.get("format") != FORMAT:
            raise InputError(f"{path} is not a results file. {advice}")
        check_version(document["version"], VERSION, path)
        return [_result(record) for record in document["results"]]
    except StsError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged or holds no results ({problem}). {advice}") from error


def _record(result: Result, label: str) -> dict[str, Any]:
    names = (*_TEXT_FIELDS, *_OPTIONAL_FIELDS, *_FIGURES, *_DICT_FIELDS)
    published = published_figure(result)
    return {
        "label": label,
        **{name: getattr(result, name) for name in names},
        **_present(f1=result.f1, by_category=result.by_category or None),
        "published": published and published._asdict(),
        "folds": [
            {"pearson": r, **_present(**vars(fold))}
            for r, fold in zip(result.fold_pearsons, result.folds, strict=True)
        ],
        "gold": result.gold,
        **_present(groups=result.groups, categories=result.categories),
    }


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _result(record: dict[str, Any]) -> Result:
    if "gold" not in record and (name := recognize(record["corpus_fingerprint"])):
        gold = load_corpus(name).scores
    else:
        gold = np.array(record["gold"], dtype=float)
    folds = [_fold(stored) for stored in record["folds"]]
    if not folds or any(gold[f.test_indices].shape != f.predictions.shape for f in folds):
        raise ValueError("a fold lacks some of its predictions")
    if record.get("metric", "pearson") not in METRICS:
        raise ValueError(f"unknown metric {record['metric']}")
    groups = np.array(record["groups"], int).reshape(gold.shape) if "groups" in record else None
    categories = record.get("categories")
    if categories is not None and len(categories) != len(gold):
        raise ValueError("some pairs lack their category")
    return Result(
        gold=gold,
        folds=folds,
        groups=groups,
        categories=categories,
        **{name: record[name] for name in (*_TEXT_FIELDS, *_DICT_FIELDS)},
        **{name: record[name] for name in _OPTIONAL_FIELDS if name in record},
    )


def _fold(stored: dict[str, Any]) -> Fold:
    indices, predictions = (
        np.array(stored["test_indices"], int),
        np.array(stored["predictions"], float),
    )
    threshold = stored.get("threshold")
    return Fold(indices, predictions, stored["params"], threshold and float(threshold))
