"""How much of the text the vectors and the frequencies know."""

import warnings
from collections.abc import Sequence

import numpy as np

from stsfinegrain.errors import StsWarning
from stsfinegrain.preprocessing.batch import Batch
from stsfinegrain.preprocessing.pairs import Pair

_LOW = 0.7
_TABLES = {"vectors": "vectors", "frequencies": "rarities"}


def open_resources(pairs: Sequence[Pair]) -> None:
    """Look the words up now, and warn at once, whether or not a model will ask."""
    for batch in _by_batch(pairs):
        _ = batch.rarities
        if batch.description["language"] == "sr" or batch.description["vectors"]:
            _ = batch.vectors
    coverage(pairs)


def coverage(pairs: Sequence[Pair]) -> dict[str, float]:
    """Return the share of the tokens that each opened resource knows, and warn if it is low."""
    batches, shares = _by_batch(pairs), {}
    for name, attribute in _TABLES.items():
        listed = [
            table.listed[table.rows[batch.span(index)]]
            for batch, indices in batches.items()
            if (table := vars(batch).get(attribute))
            for index in indices
        ]
        if not listed:
            continue
        known = np.concatenate(listed)
        shares[name] = share = float(known.mean()) if len(known) else 1.0
        if share < _LOW:
            advice = "Check --language, and that the texts are not stemmed already."
            if any(batch.description[name] for batch in batches):
                advice = "Say with --keyed-by whether your file lists surface or normalized words."
            message = f"Low coverage: the {name} know only {share:.0%} of the tokens. {advice}"
            warnings.warn(message, StsWarning, stacklevel=2)
    return shares


def _by_batch(pairs: Sequence[Pair]) -> dict[Batch, list[int]]:
    """Group the texts by the call of a preprocessor that made them."""
    batches: dict[Batch, list[int]] = {}
    for pair in pairs:
        for sentence in (pair.a, pair.b):
            batches.setdefault(sentence.batch, []).append(sentence.index)
    return batches
