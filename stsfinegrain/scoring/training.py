"""Fitting a model to a whole corpus, and laying its scores on that corpus's scale."""

from pathlib import Path

import numpy as np
from sklearn.base import clone

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.corpus import Corpus, load_corpus
from stsfinegrain.errors import InputError
from stsfinegrain.experiments.protocols import make_plan
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.catalog import make_model, name_of
from stsfinegrain.models.correlation import varies
from stsfinegrain.models.ensemble.model import Ensemble
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.coverage import open_resources
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.scorer import Scorer


def train(
    model: SimilarityModel | str,
    corpus: Corpus | PathLike,
    preprocessor: Preprocessor | None = None,
    *,
    scale: tuple[float, float] | None = None,
) -> Scorer:
    """Fit a copy of the model to all of the corpus.

    The default preprocessor folds diacritics, and the default scale is the corpus's.
    A model whose raw scores are not on the corpus's scale is laid on it by a least-squares line.
    """
    model = make_model(model) if isinstance(model, str) else clone(model)
    corpus = corpus if isinstance(corpus, Corpus) else load_corpus(corpus)
    preprocessor = clone(preprocessor or Preprocessor(fold_diacritics=True))
    if preprocessor.tags or preprocessor.conllu:
        raise InputError("A scorer meets new texts, which no file of tags covers. Use a tagger.")
    make_plan(corpus.scores, "full")  # refuses what is too small or constant to learn from
    low, high = scale or corpus.scale
    if corpus.scores.min() < low or corpus.scores.max() > high:
        raise InputError(f"Some gold scores lie outside {low:g} to {high:g}. Widen the scale.")
    for name, value in model.get_params().items():
        if name.endswith("encoder") and Path(str(value)).is_dir():  # to be found from anywhere
            model.set_params(**{name: str(Path(value).resolve())})
    pairs = preprocessor.transform(corpus.texts)
    if preprocessor.vectors or preprocessor.frequencies:
        open_resources(pairs)

    slope, intercept = 1.0, 0.0
    with blaming(type(model)):
        model.fit(pairs, corpus.scores)
        if not model._on_gold_scale:
            slope, intercept = _line(model.predict(pairs), corpus.scores, name_of(model))
    return Scorer(
        model=name_of(model),
        corpus=corpus.known_as or corpus.name,
        licence=corpus.licence,
        scale=(low, high),
        slope=slope,
        intercept=intercept,
        # The bare regressor loads without scikit-learn, which takes seconds to import.
        predictor=model.regressor_ if type(model) is Ensemble else model,
        preprocessor=preprocessor,
    )


def _line(raw: np.ndarray, gold: np.ndarray, name: str) -> tuple[float, float]:
    if not varies(np.asarray(raw, dtype=float)):
        raise InputError(
            f"{name} gives one constant, or NaN, on this corpus, so it cannot be calibrated. "
            "Use another model or more varied pairs."
        )
    slope, intercept = np.polyfit(raw, gold, 1)
    return float(slope), float(intercept)
