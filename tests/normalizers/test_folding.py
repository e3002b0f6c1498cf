import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.normalizers.folding import fold, strip_diacritics
from stsfinegrain.normalizers.wordlist import respell
from stsfinegrain.preprocessing.preprocessor import Preprocessor

ALPHABET = dict(
    zip(
        "абвгдђежзијклљмнњопрстћуфхцчџш",
        [*"abvgdđežzijkl", "lj", *"mn", "nj", *"oprstćufhcč", "dž", "š"],
        strict=True,
    )
)
CYRILLIC_WORDS = st.lists(st.text(list(ALPHABET), min_size=2, max_size=10), min_size=1, max_size=6)
MESSY = st.text() | st.text("aecdjDđĐÐčćžЉЏџаесСѕ\u0301\u030c\u200b\xad\xa0ǉǅ .1")


def in_latin(text):
    return "".join(ALPHABET.get(letter, letter) for letter in text)


def tokens(text, **options):
    (found,) = Preprocessor("none", **options).tokenize([text])
    return found


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("ЉУБАВ И ЏЕП", "ljubav i džep"),
        ("\u01c9ubav \u01c7UBAV \u01c5ep", "ljubav ljubav džep"),
        ("Srbij\u0430 \u0458e p\u043ebedila", "srbija je pobedila"),
        ("Evro\u0440a \u0441ena", "evropa cena"),
        ("Cрбиja", "srbija"),
        ("\u00d0oković", "đoković"),
        ("Đokovic\u0301 c\u030ceka", "đoković čeka"),
        ("Pada\xa0kiša\u202fdanas", "pada kiša danas"),
        ("Pa\u200bda \u200bki\xadša\ufeff", "pada kiša"),
        ("SAD\u2011a \ufb01nale", "sad-a finale"),
        ("gr\u0311m", "gȓm"),
        ("sv\u0304et", "svet"),
        ("...", ""),
    ],
)
def test_text_as_typed_gives_the_clean_spellings_tokens(typed, clean):
    assert tokens(typed) == tuple(clean.split())


@given(CYRILLIC_WORDS, st.sampled_from([str.lower, str.upper, str.title]))
def test_cyrillic_becomes_latin_in_the_same_case(words, case):
    text = " ".join(words)
    assert fold(case(text)) == case(in_latin(text))


@given(CYRILLIC_WORDS, st.sampled_from("\u200b\u200d\u2060\ufeff\xad"), st.integers(0, 30))
def test_decomposed_letters_and_invisible_characters_change_nothing(words, invisible, place):
    clean = in_latin(" ".join(words))
    typed = unicodedata.normalize("NFD", clean)
    assert fold(typed[:place] + invisible + typed[place:]) == clean


@given(MESSY)
def test_folding_again_changes_nothing(text):
    folded = fold(text)
    assert fold(folded) == folded
    assert not set(folded.lower()) & set(ALPHABET)


def test_no_stray_character_is_left_in_the_words_of_clss(data_dir):
    texts = [text for pair in load_corpus("clss.phrase-sentence").texts for text in pair]

    def strays(text):
        names = {unicodedata.name(character, "") for character in set(text)}
        return {name for name in names if name.startswith(("CYRILLIC", "COMBINING", "ZERO", "NO-"))}

    assert strays("".join(texts))
    assert not strays("".join(map(fold, texts)))


def test_diacritics_count_unless_they_are_folded():
    plain, marked = "Djokovic je pobedio u cetvrtfinalu", "Đoković je pobedio u četvrtfinalu"
    assert tokens(plain) != tokens(marked)
    assert tokens(plain, fold_diacritics=True) == tokens(marked, fold_diacritics=True)


@given(CYRILLIC_WORDS, st.sampled_from([str.lower, str.upper, str.title]))
def test_both_typings_are_respelled_alike(words, case):
    marked = in_latin(" ".join(words))
    plain = marked.translate(str.maketrans("čćšž", "ccsz")).replace("đ", "dj")
    assert strip_diacritics(case(marked)) == case(plain)
    assert respell(case(marked)) == respell(case(plain))


def test_respelling_keeps_case_and_leaves_other_words_alone():
    assert respell("KISA, Djak i odjednom Xqz") == "KIŠA, Đak i odjednom Xqz"
