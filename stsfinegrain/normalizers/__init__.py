"""What is done to one text: folding, tokenizers, stemmers, lemmatizers and taggers.

Nothing here knows a pair or a score. Stored scorers depend on what these return.
"""

from stsfinegrain.normalizers.base import (
    Normalizer,
    Tagger,
    make_normalizer,
    make_tagger,
    register_normalizer,
    register_tagger,
)

__all__ = [
    "Normalizer", "Tagger", "make_normalizer", "make_tagger", "register_normalizer",
    "register_tagger",
]  # fmt: skip
