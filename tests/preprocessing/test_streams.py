from collections import Counter
from itertools import chain
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import Normalizer, Preprocessor
from stsfinegrain.normalizers.base import NORMALIZERS
from stsfinegrain.preprocessing.resource_building import count_tokens

PARTS = [*"   \t\xa0\x1f\u200b\u0301,.-c", "Nije", "ne", "kiše", "ЉУБАВ", "Тоyота", "85", "000"]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS)).map("".join))


def assert_same_as_plain(preprocessor, texts):
    plain = [sentence.tokens for sentence in preprocessor.sentences(texts)]
    assert list(preprocessor.tokenize(texts)) == plain
    analyzer = preprocessor._resources().analyzer
    assert count_tokens(analyzer, texts, lambda *_: None) == Counter(chain(*plain))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"negation": True, "fold_diacritics": True},
        {"tokenizer": "whitespace"},
        {"pretokenized": True},
        {"folding": "full"},
    ],
    ids=str,
)
@given(texts=TEXTS)
def test_the_cache_gives_the_plain_tokens_and_counts(options, texts):
    with patch.multiple("stsfinegrain.preprocessing.resource_building", _MAX_CHUNKS=3, _BATCH=2):
        assert_same_as_plain(Preprocessor(**options), texts)


def test_a_normalizer_that_reads_context_gets_it(monkeypatch):
    class ByPosition(Normalizer):
        def normalize(self, sentences):
            return [[f"{word}{at}" for at, word in enumerate(words)] for words in sentences]

    monkeypatch.setattr(NORMALIZERS, "get", lambda name: ByPosition)
    assert list(Preprocessor("by-position").tokenize(["a a"])) == [("a0", "a1")]
