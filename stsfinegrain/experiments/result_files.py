"""Results as JSON: what `evaluate` prints and stores, and `compare` reads."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from stsfinegrain.data.atomic import PathLike, write_text
from stsfinegrain.data.corpus import load_corpus, recognize
from stsfinegrain.data.streams import open_bytes
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.experiments.published import published_figure
from stsfinegrain.experiments.result import Fold, Result
from stsfinegrain.tables import to_json

FORMAT = "stsfinegrain-results"
VERSION = 1
_TEXT_FIELDS = ("model", "normalizer", "corpus", "protocol", "signature", "corpus_fingerprint")
_DICT_FIELDS = ("hyperparameters", "coverage")


def results_document(results: Sequence[Result]) -> dict[str, Any]:
    """Return the results as JSON values. They hold no text of the corpus."""
    return {"format": FORMAT, "version": VERSION, "results": [_record(r) for r in results]}


def save_results(results: Sequence[Result], path: PathLike) -> None:
    """Write results to a JSON file."""
    write_text(path, to_json(results_document(results)) + "\n")


def load_results(path: PathLike) -> list[Result]:
    """Read a results file. Where it leaves out a published corpus's gold scores, fetch those."""
    advice = "Give a file from `evaluate --output DIR` or `evaluate --format json`."
    try:
        with open_bytes(path) as stream:
            document = json.loads(stream.read())
        if document.get("format") != FORMAT:
            raise InputError(f"{path} is not a results file. {advice}")
        if document["version"] > VERSION:
            raise InputError(
                f"{path} has format version {document['version']}, and this release reads up to "
                f"{VERSION}. Upgrade stsfinegrain."
            )
        return [_result(record) for record in document["results"]]
    except StsError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged or holds no results ({problem}). {advice}") from error


def _record(result: Result) -> dict[str, Any]:
    figures = ("n_pairs", "pearson", "interval", "pearson_pooled", "spearman", "undefined")
    published = published_figure(result)
    return {
        **{name: getattr(result, name) for name in (*_TEXT_FIELDS, *figures, *_DICT_FIELDS)},
        "published": published and published._asdict(),
        "folds": [
            {"pearson": r, **vars(fold)}
            for r, fold in zip(result.fold_pearsons, result.folds, strict=True)
        ],
        "gold": result.gold,
    }


def _result(record: dict[str, Any]) -> Result:
    if "gold" not in record and (name := recognize(record["corpus_fingerprint"])):
        gold = load_corpus(name).scores
    else:
        gold = np.array(record["gold"], dtype=float)
    folds = [
        Fold(np.array(f["test_indices"], int), np.array(f["predictions"], float), f["params"])
        for f in record["folds"]
    ]
    if not folds or any(gold[f.test_indices].shape != f.predictions.shape for f in folds):
        raise ValueError("a fold lacks some of its predictions")
    return Result(
        gold=gold,
        folds=folds,
        **{name: record[name] for name in (*_TEXT_FIELDS, *_DICT_FIELDS)},
    )
