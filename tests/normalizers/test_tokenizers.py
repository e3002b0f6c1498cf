import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reldi_tokeniser.tokeniser import ReldiTokeniser

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.tokenizers import is_word, tokenize

RELDI = ReldiTokeniser("sr", conllu=True)
PARTS = [
    *" " * 8,
    *".,:-'@#*()/<>&;_+8D²😀",
    *["kiša", "SAD", "a", "dr", "npr", "d.o.o", "XIV", "19", "al", "http://", "b92.rs", "&amp;"],
]


def by_reldi(text):
    paragraphs = RELDI.run([text], mode="object")
    return [token["text"] for p in paragraphs for sentence in p for token in sentence["sentence"]]


@pytest.mark.parametrize("name", ["sts.news.sr", "clss.phrase-sentence"])
def test_the_fast_path_splits_the_real_corpora_as_reldi_does(data_dir, name):
    for pair in load_corpus(name).texts:
        for text in map(fold, pair):
            assert tokenize(text) == by_reldi(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), min_size=5).map("".join) | st.text())
def test_the_fast_path_splits_any_text_as_reldi_does(text):
    assert tokenize(fold(text)) == by_reldi(fold(text))


def test_sts_news_has_the_papers_number_of_tokens(data_dir):
    texts = [fold(text) for pair in load_corpus("sts.news.sr").texts for text in pair]
    assert sum(is_word(token) for text in texts for token in tokenize(text)) == 63_947


def test_compounds_stay_whole_and_punctuation_is_no_word():
    tokens = tokenize("„19-godišnjeg” (1:0) iz SAD-a ... _ %")
    assert list(filter(is_word, tokens)) == ["19-godišnjeg", "1:0", "iz", "SAD-a"]
