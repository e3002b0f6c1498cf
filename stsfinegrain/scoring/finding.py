"""Finding the scorer that a user names, and putting a plain model on the scale."""

import os
from pathlib import Path

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.errors import InputError, warn
from stsfinegrain.models.catalog import list_models, make_model
from stsfinegrain.models.correlation import varies
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.scorer import Scorer

GivenScorer = Scorer | PathLike | None  # or its name


def find_scorer(given: GivenScorer, **moved: PathLike | None) -> Scorer:
    """Return a scorer that is given as itself, by its name or by its file, or else the default.

    A model that learns nothing is a scorer too, once the sample corpus has put it on the scale.
    """
    if given is None or isinstance(given, Scorer):
        return given or Scorer.default()
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{given!r:.60} is not a scorer. Give a Scorer, its name or its file.")
    if not isinstance(given, str) or given not in (*SCORERS, *list_models()):
        if not Path(given).exists():
            raise InputError(
                f"{given}: no such file, and no model of that name. Give a file from "
                f"`stsfinegrain train`, or choose from: {', '.join(SCORERS)}."
            )
        return Scorer.load(given, **moved)
    if Path(given).is_file():
        warn(f"{given} is taken as a model's name. For the file, write ./{given}.")
    if any(moved.values()):
        raise InputError("Your own vectors or frequencies need a model that `train` fits to them.")
    if given in SCORERS:
        return Scorer.bundled(given)
    if (model := make_model(given)).model_tags.supervised:
        raise InputError(f"{given} must first learn from labelled pairs. Fit it with `train`.")
    sample, preprocessor = load_corpus("sample"), Preprocessor(fold_diacritics=True, folding="full")
    pairs = preprocessor.transform(sample.texts)
    with blaming(type(model)):
        line = fit_line(model.fit(pairs, sample.scores).predict(pairs), sample.scores, given)
    return Scorer(given, sample.name, sample.licence, sample.scale, *line, model, preprocessor)


def fit_line(raw: np.ndarray, gold: np.ndarray, name: str) -> tuple[float, float]:
    """Return the slope and intercept that put a model's raw scores on the gold scores' scale."""
    if not varies(np.asarray(raw, dtype=float)):
        raise InputError(
            f"{name} gives one constant, or NaN, on this corpus, so it cannot be calibrated. "
            "Use another model or more varied pairs."
        )
    slope, intercept = np.polyfit(raw, gold, 1)
    return float(slope), float(intercept)


def similarity(a: str, b: str, *, scorer: GivenScorer = None) -> float:
    """Tell how close two texts are in meaning.

    Args:
        a: One text.
        b: The other. Their order makes no difference.
        scorer: A `Scorer`, its name or its file. By default `general`.

    Returns:
        A score on the scorer's scale, which by default is from 0 to 5.

    >>> similarity("Đoković je pobedio.", "Ђоковић је победио!")
    5.0
    """
    return float(find_scorer(scorer).score([(a, b)])[0])
