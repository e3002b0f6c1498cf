"""What the networks read of a text: its words alone, without case or punctuation."""

from stsfinegrain.normalizers.quantities import value_of
from stsfinegrain.preprocessing.pairs import Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor

PREPROCESSOR = Preprocessor(folding="full", fold_diacritics=True)


def match_keys(sentence: Sentence) -> list[str]:
    """Return a key for each word, the same for the forms of a word and for "5" and "pet"."""
    values = map(value_of, sentence.words)
    return [
        token if value is None else f"={value}"
        for token, value in zip(sentence.tokens, values, strict=True)
    ]
