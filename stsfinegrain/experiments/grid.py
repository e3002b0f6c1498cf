"""Turning what a user names into lists of models, scorers, corpora and preprocessors."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from sklearn.base import clone

from stsfinegrain.data.corpora.corpus import Corpus, load_corpus
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.experiments.entries import NamedScorer
from stsfinegrain.io.downloads import giving_up_quickly
from stsfinegrain.models.adapters import as_model
from stsfinegrain.models.base import SimilarityModel, check_seed, is_between
from stsfinegrain.models.catalog import make_model
from stsfinegrain.preprocessing.preprocessor import Preprocessor

_NUMBERS_WITH_COMMAS = re.compile(r"[-+.\de]+(, *[-+.\de]+)+")


def listed(given: Any) -> list[Any]:
    """Return the items of a collection, or a list of the one thing given."""
    if given is None:
        return []
    is_one = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    return [given] if is_one or hasattr(given, "fit") else list(given)


def model_grid(
    models: Any, params: Mapping[str, Any] | None, seed: int | None
) -> list[SimilarityModel]:
    """Return each model with every combination of those parameters that it has.

    A list is the values to try. A `seed` becomes each model's `random_state`, unless that is given.
    """
    given = list({m if isinstance(m, str) else id(m): m for m in listed(models)}.values())
    bases = [as_model(model) for model in given]
    grid = {k: list(v) if isinstance(v, list | range) else [v] for k, v in (params or {}).items()}
    choices = sorted({name for base in bases for name in base.get_params()})
    if unknown := grid.keys() - choices:
        raise InputError(
            f"None of the chosen models has the parameter '{min(unknown)}'. "
            + (f"Choose from: {', '.join(choices)}." if choices else "They take none.")
        )
    if empty := [name for name, values in grid.items() if not values]:
        raise InputError(f"The parameter '{empty[0]}' has an empty list. Give it a value.")
    if seed is not None:
        check_seed("seed", seed)
        grid.setdefault("random_state", [seed])

    variants = []
    for model, base in zip(given, bases, strict=True):
        own = {name: values for name, values in grid.items() if name in base.get_params()}
        for values in product(*own.values()):
            variants.append(with_params(model, dict(zip(own, values, strict=True))))
    return variants


def with_params(model: Any, params: Mapping[str, Any]) -> SimilarityModel:
    """Return a model, or the one of that name, with these parameters in place of its own."""
    base = as_model(model)
    for name, value in params.items():
        takes_number = is_between(base.get_params().get(name), -float("inf"), float("inf"))
        if takes_number and isinstance(value, str) and _NUMBERS_WITH_COMMAS.fullmatch(value):
            raise InputError(
                f"{name}={value} is not one number. Write decimals with a dot, and give --param "
                "once for each value to try."
            )
    if isinstance(model, str):
        return make_model(model, **params)
    return clone(base).set_params(**params) if params else base


def named_scorers(scorers: Any) -> list[NamedScorer]:
    """Name each scorer by its key in a mapping, or else by its model."""
    named = (
        scorers.items() if isinstance(scorers, Mapping) else ((None, s) for s in listed(scorers))
    )
    found = []
    for name, scorer in named:
        if not all(hasattr(scorer, attribute) for attribute in ("score", "model", "corpus")):
            raise InputError(
                f"{scorer!r:.80} is not a scorer. Give one from Scorer.load or train, or give "
                "what must be fitted among the models."
            )
        found.append(NamedScorer(name or scorer.model, scorer))
    return found


def loaded(corpora: Any) -> list[Corpus]:
    """Load corpora by name or path, and drop those whose content has come before."""
    found: dict[str, Corpus] = {}
    for given in listed(corpora):
        corpus = given if isinstance(given, Corpus) else load_corpus(given)
        if (first := found.setdefault(corpus.fingerprint, corpus)) is not corpus:
            message = f"{corpus.name} has the same pairs and scores as {first.name}: run once."
            warnings.warn(message, StsWarning, stacklevel=2)
    return list(found.values())


def default_corpus(**reading: Any) -> Corpus:
    """Load STS.news.sr. Since it was not asked for by name, the sample may stand in."""
    try:
        with giving_up_quickly():
            return load_corpus("sts.news.sr", **reading)
    except ResourceError as error:
        message = f"{error}\nRunning on the bundled sample corpus instead."
        warnings.warn(message, StsWarning, stacklevel=2)
        return load_corpus("sample", **reading)


def preprocessors_of(given: Any) -> list[Preprocessor]:
    """Return the preprocessors, of which a name stands for one with that normalizer."""
    return [Preprocessor(p) if isinstance(p, str) else p for p in listed(given)] or [Preprocessor()]
