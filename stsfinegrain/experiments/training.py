"""Fitting a model to a whole corpus, and laying its scores on that corpus's scale."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.corpora.corpus import Corpus, load_corpus
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.experiments.entries import model_entries
from stsfinegrain.experiments.evaluation import Runner
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.overlap import text_hashes
from stsfinegrain.experiments.protocols import make_plan, plan_for
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.trials import Trial
from stsfinegrain.models.adapters import EstimatorModel, as_model, code_of, model_name, symmetric
from stsfinegrain.models.base import SimilarityModel, check_param, is_between
from stsfinegrain.models.correlation import varies
from stsfinegrain.models.ensemble.model import Ensemble
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.coverage import open_resources
from stsfinegrain.preprocessing.pairs import Pairs
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.scorer import Scorer

_FOLDS = 5


def train(
    model: Any,
    corpus: Corpus | PathLike,
    preprocessor: Preprocessor | None = None,
    *,
    scale: tuple[float, float] | None = None,
    folds: int | None = None,
) -> Scorer:
    """Fit a copy of the model to all of the corpus, and warn of its cross-validated figure.

    The model may also be a name, a function of two texts, or a scikit-learn `Pipeline` or search.
    The default preprocessor has the full folding and folds diacritics. Raw scores that are not on
    the `scale`, by default the corpus's, are laid on it by a least-squares line.
    `folds` is 5 by default, and 0, for no figure, where the model is slow to fit.
    """
    scorer, validation = train_and_validate(model, corpus, preprocessor, scale, folds)
    if validation:
        warnings.warn(describe_validation(validation), StsWarning, stacklevel=2)
    return scorer


def train_and_validate(
    given: Any,
    corpus: Corpus | PathLike,
    preprocessor: Preprocessor | None,
    scale: tuple[float, float] | None,
    folds: int | None,
    progress: Progress | None = None,
) -> tuple[Scorer, Result | None]:
    """Return what `train` does, and the cross-validation if there was one."""
    is_valid = folds is None or folds == 0 or is_between(folds, 2, np.inf, int)
    check_param("folds", folds, is_valid, "2 or more, or 0 for no cross-validation")
    model = _with_full_paths(clone(as_model(given)))
    corpus = corpus if isinstance(corpus, Corpus) else load_corpus(corpus)
    preprocessor = clone(preprocessor or Preprocessor(fold_diacritics=True, folding="full"))
    _check_tagging(preprocessor)
    make_plan(corpus.scores, "full")  # refuses what is too small or constant to learn from
    low, high = scale or corpus.scale
    if corpus.scores.min() < low or corpus.scores.max() > high:
        raise InputError(f"Some gold scores lie outside {low:g} to {high:g}. Widen the scale.")
    pairs = preprocessor.transform(corpus.texts)
    if preprocessor.vectors or preprocessor.frequencies:
        open_resources(pairs)

    slope, intercept, unfitted = 1.0, 0.0, clone(model)
    with blaming(*code_of(model)):
        model.fit(pairs, corpus.scores)
        if not model.model_tags.on_gold_scale:
            slope, intercept = _line(model.predict(pairs), corpus.scores, model_name(model))
    if isinstance(model, EstimatorModel):
        preprocessor = _check_tagging(model.detach_preprocessor() or preprocessor)
    scorer = Scorer(
        model=model_name(model),
        corpus=corpus.known_as or corpus.name,
        licence=corpus.licence,
        scale=(low, high),
        slope=slope,
        intercept=intercept,
        # The bare regressor loads without scikit-learn, which takes seconds to import.
        predictor=model.regressor_ if type(model) is Ensemble else symmetric(model),
        preprocessor=preprocessor,
        seen=text_hashes(text for pair in corpus.texts for text in pair),
    )
    return scorer, _cross_validate(unfitted, corpus, pairs, folds, progress)


def describe_validation(result: Result) -> str:
    """State a cross-validated figure, and how far it can be trusted."""
    what = f"Cross-validated on {result.corpus} in {len(result.folds)} folds"
    figure = f"{METRICS[result.metric].title} is undefined ({result.undefined})"
    if not result.undefined:
        figure = f"{METRICS[result.metric].title} = {result.value:.3f}"
    if np.isfinite(result.interval).all():
        figure += " (95% interval {:.3f} to {:.3f})".format(*result.interval)
    return (
        f"{what}, {figure}. That holds only for text like this corpus, and it can be far lower on "
        "any other: test the scorer with `stsfinegrain benchmark`."
    )


def _cross_validate(
    model: SimilarityModel,
    corpus: Corpus,
    pairs: Pairs,
    folds: int | None,
    progress: Progress | None,
) -> Result | None:
    """The scorer is fitted by now, so a corpus that is too small for folds is no error."""
    if folds == 0 or (folds is None and model.model_tags.slow_to_fit):
        return None
    try:
        trial = Trial(pairs, corpus.scores, plan_for(corpus, "cv", folds or _FOLDS), corpus)
        return Runner(progress=progress).run(model_entries([(model, trial)]))[0]
    except InputError as error:
        reason = str(error).partition(". Use --")[0].removesuffix(".")
        warnings.warn(f"There is no cross-validated figure: {reason}.", StsWarning, stacklevel=3)
        return None


def _with_full_paths(model: SimilarityModel) -> SimilarityModel:
    """Have a saved model find its local files from any folder."""
    params = model.get_params()
    for name in model.external_resources():
        if isinstance(value := params.get(name), str) and Path(value).is_dir():
            model.set_params(**{name: str(Path(value).resolve())})
    return model


def _check_tagging(preprocessor: Preprocessor) -> Preprocessor:
    if preprocessor.tags or preprocessor.conllu:
        raise InputError("A scorer meets new texts, which no file of tags covers. Use a tagger.")
    return preprocessor


def _line(raw: np.ndarray, gold: np.ndarray, name: str) -> tuple[float, float]:
    if not varies(np.asarray(raw, dtype=float)):
        raise InputError(
            f"{name} gives one constant, or NaN, on this corpus, so it cannot be calibrated. "
            "Use another model or more varied pairs."
        )
    slope, intercept = np.polyfit(raw, gold, 1)
    return float(slope), float(intercept)
