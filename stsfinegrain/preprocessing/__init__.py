"""Texts in, immutable pairs out, with the tags, vectors and rarities that a model asks for.

It chains the normalizers and opens the resources. It learns nothing and sees no score.
"""

from stsfinegrain.preprocessing.pairs import Pair, Pairs, Sentence, per_pair
from stsfinegrain.preprocessing.preprocessor import Preprocessor

__all__ = ["Pair", "Pairs", "Preprocessor", "Sentence", "per_pair"]
