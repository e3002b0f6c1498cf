"""The CST lemmatizer (Jongejan and Dalianis, ACL 2009), with its published rules for Serbian."""

from functools import cache
from typing import Any

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import InputError, import_extra
from stsfinegrain.io.downloads import Download
from stsfinegrain.normalizers.base import WordNormalizer

FUNCTION_WORDS = TAGGER.with_name("function-words.txt")
CST_RULES = Download(
    name="cst/flexrules",
    address="kuhumcst/texton-linguistic-resources/0655442b41f7dca31203999722cf1f737d9f503c"
    "/sr/lemmatiser/notags/1/flexrules",
    sha256="87a945fc1448698c01229032e75324b167f862822f705efacddc7a7aef7ad7f1",
    licence="CC BY-NC 4.0",
    citation="the CST lemmatizer of Jongejan and Dalianis (ACL 2009), with rules from the "
    "MULTEXT-East lexicon.",
)


class Cst(WordNormalizer):
    """The CST lemmatizer, which sees one word at a time. Non-commercial; needs the `cst` extra.

    Its rules mangle closed-class words (`li` becomes `ti`), so those are left as they are.
    """

    def __init__(self, language: str = "sr") -> None:
        if language != "sr":
            raise InputError("cst knows Serbian only. Use the normalizer lemmagen.")
        super().__init__(language)
        library = import_extra("cstlempy", "cst")
        self._rules = library.Lemmatizer(CST_RULES.fetch())

    def __reduce__(self) -> tuple[Any, ...]:
        return Cst, ()  # the native object cannot be pickled

    def word(self, word: str) -> str:
        if word in _function_words():
            return word
        return next(iter(self._rules.lemmatize(word)), word)


@cache
def _function_words() -> frozenset[str]:
    return frozenset(FUNCTION_WORDS.read_text(encoding="utf-8").split())
