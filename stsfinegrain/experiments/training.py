"""Fitting a model to a whole corpus, and putting its scores on that corpus's scale."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER
from stsfinegrain.data.corpus import Corpus, load_corpus
from stsfinegrain.errors import InputError, warn
from stsfinegrain.experiments.evaluation import evaluate
from stsfinegrain.experiments.metrics import METRICS
from stsfinegrain.experiments.protocols import make_plan, training_plan
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.runner import Runner, Training, fit
from stsfinegrain.experiments.signature import model_record
from stsfinegrain.experiments.systems import ModelSystem, Prepared, ScorerSystem
from stsfinegrain.io.atomic import withholding
from stsfinegrain.models.adapters import as_model, code_of, model_name
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.checks import check_param, is_between
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import open_resources
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.finding import fit_line
from stsfinegrain.scoring.scorer import Scorer

_FOLDS = 5


def train(
    model: Any,
    corpus: Corpus | PathLike,
    preprocessor: Preprocessor | None = None,
    *,
    scale: tuple[float, float] | None = None,
    folds: int | None = None,
    store_hashes: bool = False,
) -> Scorer:
    """Fit a copy of a model to all of a corpus, and give its cross-validated figure as a warning.

    Args:
        model: A model, its name, a function of two texts, or a scikit-learn `Pipeline` or search.
        corpus: A name, a path or a `Corpus`.
        preprocessor: By default, one with the full folding that folds diacritics.
        scale: The lowest and highest score; by default, the corpus's. Raw scores are put on it by a
            least-squares line.
        folds: For the cross-validated figure: 5 by default, or 0, for none, if fitting is slow.
        store_hashes: Keep a hash of each sentence, as for a published corpus, so that any test on
            one is marked. Whoever has the model can then check whether a sentence was among them.

    Returns:
        The scorer.
    """
    corpus = corpus if isinstance(corpus, Corpus) else load_corpus(corpus)
    scorer, results = train_and_validate(model, corpus, preprocessor, scale, folds, store_hashes)
    if results:
        warn(describe_validation(*results))
    return scorer


def train_and_validate(
    given: Any,
    corpus: Corpus,
    preprocessor: Preprocessor | None,
    scale: tuple[float, float] | None,
    folds: int | None,
    store_hashes: bool,
    progress: Progress = lambda done, total: None,
) -> tuple[Scorer, list[Result]]:
    """Return what `train` does, and any cross-validation, followed by the default scorer's."""
    is_valid = folds is None or folds == 0 or is_between(folds, 2, np.inf, int)
    check_param("folds", folds, is_valid, "2 or more, or 0 for no cross-validation")
    unfitted = _with_full_paths(clone(as_model(given)))
    preprocessor = clone(preprocessor or Preprocessor(fold_diacritics=True, folding="full"))
    plan, (low, high) = training_plan(corpus), scale or corpus.scale
    if corpus.scores.min() < low or corpus.scores.max() > high:
        raise InputError(f"Some gold scores lie outside {low:g} to {high:g}. Widen `scale=`.")
    prepared = Prepared(pairs := _check_tagging(preprocessor).transform(corpus.texts))
    if preprocessor.vectors or preprocessor.frequencies:
        open_resources(pairs)

    slope, intercept, steps = 1.0, 0.0, prepared.steps(model_record(unfitted))
    with withholding(corpus.withhold), blaming(*code_of(unfitted)):
        for done, step in enumerate(steps, 1):
            unfitted.prepare(step)
            progress(done, len(steps) + 1)
        model = fit(clone(unfitted), Training(pairs, corpus.scores, plan.inner_groups))
        if not model.model_tags.on_gold_scale:
            slope, intercept = fit_line(model.predict(pairs), corpus.scores, model_name(model))
    if chosen := [f"{name}={model.get_params()[name]}" for name in unfitted.model_tags.param_grid]:
        warn(f"Hill climbing chose {', '.join(chosen)}.")
    preprocessor = _check_tagging(model.detach_preprocessor() or preprocessor)
    scorer = Scorer(
        model=model_name(model),
        corpus=corpus.known_as or corpus.name,
        licence=corpus.licence,
        scale=(low, high),
        slope=slope,
        intercept=intercept,
        predictor=model,
        preprocessor=preprocessor,
        seen=np.unique(plan.hashes) if store_hashes or corpus.known_as else None,
        corpus_fingerprint=corpus.fingerprint,
        withhold=corpus.withhold,
    )
    if folds == 0 or (folds is None and model.model_tags.slow_to_fit):
        return scorer, []
    try:
        systems: list[Any] = [ModelSystem(unfitted, lambda _: prepared)]
        if preprocessor.language == "sr":
            systems.append(ScorerSystem(DEFAULT_SCORER, Scorer.default()))
        same_folds = make_plan(corpus, "cv", folds or _FOLDS)
        pending = [system.schedule(same_folds) for system in systems]
        return scorer, list(evaluate(pending, Runner(progress=progress)))
    except InputError as error:  # the scorer is fitted by now, so too few pairs are no error
        reason = str(error).partition(". ")[0].removesuffix(".")
        warn(f"There is no cross-validated figure: {reason}.")
        return scorer, []


def describe_validation(result: Result, default: Result | None = None) -> str:
    """State a cross-validated figure, and how far it can be trusted."""
    what = f"Cross-validated on {result.corpus} in {len(result.folds)} folds"
    figure = f"{METRICS[result.metric].title} is undefined ({result.undefined})"
    if not result.undefined:
        figure = f"{METRICS[result.metric].title} = {result.value:.3f}"
    if np.isfinite(result.interval).all():
        figure += " (95% interval {:.3f} to {:.3f})".format(*result.interval)
    if result.seen:
        figure += f", for {result.holds_for or 'pairs that share texts with the training pairs'}"
    if default and not default.undefined:
        figure += f". On the same folds the default scorer gets {default.value:.3f}"
        if default.value > result.value:
            advice = "" if result.model == DEFAULT_SCORER else '; `model="general"` adapts it'
            figure += f", which is better{advice}"
    return (
        f"{what}, {figure}. That holds only for text like this corpus, and it can be far lower on "
        "any other: test the scorer on the benchmark."
    )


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
