"""Turning what a user names into lists of systems and corpora."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain, product
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import clone

from stsfinegrain.data.corpus import Corpus, corpus_name, load_corpus
from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.errors import InputError, ResourceError, warn
from stsfinegrain.experiments.systems import Prepared, ScorerSystem
from stsfinegrain.io.downloads import giving_up_quickly
from stsfinegrain.models.adapters import as_model, code_of
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.checks import check_seed, is_between
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import open_resources
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.finding import find_scorer

_NUMBERS_WITH_COMMAS = re.compile(r"[-+.\de]+(, *[-+.\de]+)+")


def listed(given: Any) -> list[Any]:
    """Return the items of a collection, or a list of the one thing given."""
    if given is None:
        return []
    is_one = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    return [given] if is_one or hasattr(given, "fit") or hasattr(given, "encode") else list(given)


def tables_in(given: Any) -> list[Any]:
    """Like `listed`, where the one thing may be a table in memory, or a list of its rows."""
    if hasattr(given, "shape") or isinstance(given, Mapping):
        return [given]
    first = next(iter(items := listed(given)), "")
    cells = first.values() if isinstance(first, Mapping) else first
    is_row = isinstance(first, Mapping | tuple | list) and any(isinstance(c, str) for c in cells)
    return [items] if is_row or isinstance(first, Number | np.bool_) else items


def model_grid(
    models: Any, params: Mapping[str, Any] | None, seeds: Any
) -> dict[int | None, list[SimilarityModel]]:
    """Return for each seed each model, with every combination of those parameters that it has.

    A list is the values to try. A seed becomes each model's `random_state`, unless that is given.
    """
    given = {m if isinstance(m, str) else id(m): m for m in listed(models)}.values()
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

    variants: dict[int | None, list[SimilarityModel]] = {s: [] for s in listed(seeds) or [None]}
    for seed, base in product(variants, bases):
        check_seed("seed", 0 if seed is None else seed)
        seeded = grid if seed is None else {"random_state": [seed]} | grid
        own = {name: values for name, values in seeded.items() if name in base.get_params()}
        for values in product(*own.values()):
            variants[seed].append(with_params(base, dict(zip(own, values, strict=True))))
    return variants


def with_params(model: Any, params: Mapping[str, Any]) -> SimilarityModel:
    """Return a model, or the one of that name, with these parameters in place of its own."""
    base = as_model(model)
    for name, value in params.items():
        takes_number = is_between(base.get_params().get(name), -float("inf"), float("inf"))
        if takes_number and isinstance(value, str) and _NUMBERS_WITH_COMMAS.fullmatch(value):
            raise InputError(
                f"{name}={value} is not one number. Write decimals with a dot, and give `params=` "
                "once for each value to try."
            )
    with blaming(*code_of(base)):
        return clone(base).set_params(**params) if params else base


def labelled(given: Any) -> list[tuple[str | None, Any]]:
    """Return each item with its key in a mapping, or else with None."""
    return list(given.items() if isinstance(given, Mapping) else product([None], tables_in(given)))


def scorer_systems(scorers: Any) -> list[ScorerSystem]:
    """Label each scorer by its key in a mapping, by its name or file, or else by its model."""
    return [
        ScorerSystem(label or str(getattr(given, "model", given)), find_scorer(given))
        for label, given in labelled(scorers)
    ]


def preparers(given: Any, n_corpora: int) -> list[Callable[[Corpus], Prepared]]:
    """Return for each preprocessor, or normalizer, a function that prepares a corpus once."""
    chosen = [Preprocessor(p) if isinstance(p, str) else p for p in listed(given)]
    if n_corpora > 1 and any(p.tags or p.conllu for p in chosen):
        raise InputError("A file of tags or lemmas covers one corpus. Run each on its own.")

    def prepare(preprocessor: Preprocessor, corpus: Corpus) -> Prepared:
        open_resources(pairs := preprocessor.transform(corpus.texts))
        return Prepared(pairs)

    return [cache(partial(prepare, p)) for p in chosen or [Preprocessor()]]


def load_corpora(*lists: Any, **reading: Any) -> list[list[Corpus]]:
    """Load lists of corpora, each under a name of its own. A list holds the same content once.

    The `reading` arguments of `load_corpus` are for the files, or for a lone named corpus.
    """
    items = [
        [
            c if isinstance(c, str | os.PathLike | Corpus) else load_corpus(c)
            for c in tables_in(each)
        ]
        for each in lists
    ]
    given = dict.fromkeys(chain(*items))
    names = [name for name in given if not isinstance(name, Corpus)]
    files = [name for name in names if len(given) == 1 or corpus_name(name) not in CORPORA]
    if reading.get("scores") and len(files) > 1:
        raise InputError("`scores=` holds the gold scores of one file. Run each file on its own.")
    unused = [option for option in ("scores", "columns", "group") if reading.get(option)]
    if unused and given and not files:
        raise InputError(f"`{unused[0]}=` is for a corpus file, and none is given.")
    loaded: dict[Any, Any] = {
        c: load_corpus(c, **reading if c in files else {}) if c in names else c for c in given
    }

    counts = Counter(name for name, _ in {(c.name, c.fingerprint) for c in loaded.values()})
    for key, corpus in loaded.items():
        if counts[corpus.name] > 1:
            name = os.fspath(key) if key in names else f"{corpus.name} ({corpus.fingerprint[:6]})"
            loaded[key] = replace(corpus, name=name)
    return [_distinct(loaded[key] for key in keys) for keys in items]


def _distinct(corpora: Iterable[Corpus]) -> list[Corpus]:
    found: dict[str, Corpus] = {}
    for corpus in corpora:
        if (first := found.setdefault(corpus.fingerprint, corpus)) is not corpus:
            warn(f"{corpus.name} has the same pairs and scores as {first.name}: run once.")
    return list(found.values())


def default_corpus(**reading: Any) -> Corpus:
    """Load STS.news.sr. Since it was not asked for by name, the sample may stand in."""
    try:
        with giving_up_quickly():
            return load_corpus("sts.news.sr", **reading)
    except ResourceError as error:
        warn(f"{error}\nRunning on the bundled sample corpus instead.")
        return load_corpus("sample", **reading)
