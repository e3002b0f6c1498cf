"""How much of the text the vectors and the frequencies know."""

import warnings
from collections.abc import Sequence

from stsfinegrain.errors import StsWarning
from stsfinegrain.preprocessing.pairs import Pair

_LOW = 0.7


def open_resources(pairs: Sequence[Pair]) -> None:
    """Look the words up now, and warn at once, whether or not a model will ask."""
    batch = pairs[0].a.batch
    _ = batch.rarities
    if batch.description["language"] == "sr" or batch.description["vectors"]:
        _ = batch.vectors
    coverage(pairs)


def coverage(pairs: Sequence[Pair]) -> dict[str, float]:
    """Return the share of the tokens that each opened resource knows, and warn if it is low."""
    batch = pairs[0].a.batch
    tables = {"vectors": vars(batch).get("vectors"), "frequencies": vars(batch).get("rarities")}
    shares = {name: table.coverage for name, table in tables.items() if table}
    for name, share in shares.items():
        if share < _LOW:
            advice = "Check --language, and that the texts are not stemmed already."
            if batch.description[name]:
                advice = "Say with --keyed-by whether your file lists surface or normalized words."
            message = f"Low coverage: the {name} know only {share:.0%} of the tokens. {advice}"
            warnings.warn(message, StsWarning, stacklevel=2)
    return shares
