import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import Preprocessor
from stsfinegrain.normalizers.folding import strip_diacritics
from stsfinegrain.normalizers.quantities import quantities

FULL = Preprocessor(folding="full", fold_diacritics=True)


def words(text):
    return FULL.sentences([text])[0].words


@pytest.mark.parametrize(
    "spellings",
    [
        ["Cena je 450.", "Cena je 450", "cena je 450!"],
        ["Plan B.", "Plan B", "PLAN B"],
        ["Voz Niš-Pirot", "Voz Niš–Pirot", "Voz Niš - Pirot", "Voz Niš — Pirot"],
        ["Noću -12", "Noću –12", "Noću −12"],
        ["od 5-8 sati", "od 5 – 8 sati"],
        ["Cr&#269;i &amp; &scaron;eta", "Crči & šeta", "<p>Crči<br/>&amp; <i>še</i>ta</p>"],
        ["**Zakon** o _radu_", "## [Zakon](https://example.org) o `radu`", "Zakon o radu"],
        ["3.4.2024.", "03.04.2024", "3. 4. 2024.", "3/4/2024", "2024-04-03", "3. april 2024."],
        ["12.500", "12 500", "12500", "12.500,00", "12\u00a0500", "12,500.00"],
        ["2,5 l", "2.5 l"],
        ["u 9.15 h", "u 09:15 h"],
        ["Таxи у Сyднеyу", "Taxi u Sydneyu"],
        ["сyтра", "sutra"],
        ["Shta cemo vecheras", "Šta ćemo večeras", "ШТА ЋЕМО ВЕЧЕРАС"],
        ["zhuti chamcich", "žuti čamčić"],
        ["Bravo 👍🏽", "Bravo 👍👍👍", "bravo👍"],
        ["Hvala :)", "Hvala :-))", "Hvala 🙂"],
        ["https://www.Example.org/a/", "http://example.org/a."],
    ],
)  # fmt: skip
def test_ways_of_typing_one_text_give_the_same_words(spellings):
    assert len(set(map(words, spellings))) == 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Noću –12", "Noću 12"),
        ("ocena B-", "ocena B+"),
        ("ocena B-", "ocena B"),
        ("Film 😍", "Film 😡"),
        ("Film :)", "Film :("),
        ("3.4.2024.", "4.3.2024."),
        ("verzija 3.10", "verzija 3.1"),
        ("1,500 kg", "1.500 kg"),
        ("2*3*4", "234"),
        ("List<String>", "List<Integer>"),
        ("> 5 godina", "5 godina"),
        ("https://example.org/a1", "https://example.org/A1"),
        ("ana@example.org", "ina@example.org"),
    ],
)
def test_what_changes_the_meaning_changes_the_words(a, b):
    assert words(a) != words(b)


def test_words_that_really_have_sh_keep_it():
    assert words("Shvatam ishod, ishrana") == ("shvatam", "ishod", "ishrana")


def test_capitals_give_way_but_acronyms_stay():
    shouted, mixed = FULL.sentences(["VLADA SNIZILA POREZ. NOVE MERE!", "PAŽNJA: pomoć EU"])
    assert (shouted.text, mixed.text) == ("Vlada snizila porez. Nove mere", "Pažnja: pomoć EU")


@given(st.text("abcčćdđhsšzžjuAŠ 0159.,:-–*_<>&#/👍", max_size=30))
def test_diacritics_never_change_the_words(text):
    assert words(text) == words(strip_diacritics(text))


@given(st.text(max_size=40))
def test_any_text_has_a_tag_and_a_rarity_for_each_word(text):
    (sentence,) = FULL.sentences([text])
    assert len(sentence.words) == len(sentence.tags) == len(sentence.rarities)
    assert all(sentence.words)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("dvadeset pet hiljada dinara", [25_000]),
        ("sto dvadeset evra", [120]),
        ("zato što kasni", []),
        ("2,5 miliona", [2_500_000]),
        ("pet stotina", [500]),
        ("hiljadu i po", [1000]),
        ("trećeg dana, dva tri puta", [3, 2, 3]),
        ("u petak, 5. maja u 14:30", ["pet", 5, "maja", "14:30"]),
        ("u 14:00, na -3", [14, -3]),
    ],
)
def test_quantities_are_read_from_digits_and_words(text, values):
    assert [found.value for found in quantities(words(text))] == values
