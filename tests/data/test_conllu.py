import pytest

from stsfinegrain.data.conllu import Token, read_conllu
from stsfinegrain.errors import InputError


def row(index, form, lemma="_", tag="_"):
    return f"{index}→{form}→{lemma}→X→{tag}→_→_→_→_→_\r\n"


def test_only_the_words_are_read(write):
    first = "# text = Daću\n" + row("1-2", "Daću") + row(1, "Da", "dati", "Vmn") + row(2, "ću")
    assert list(read_conllu(write(first + row("2.1", "ga") + "\n\n" + row(1, "#")))) == [
        [Token("Da", "dati", "Vmn", 3), Token("ću", "_", "_", 4)],
        [Token("#", "_", "_", 8)],
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 kiša kiša\n", "1 tab-separated fields"),
        (row(1, "kiša"), "word number '1' where 2 is due"),
        (row("2.0", "kiša"), "word number '2.0' where 2 is due"),
        (row(2, ""), "the word .* is empty"),
    ],
)
def test_a_bad_line_is_named(write, line, message):
    with pytest.raises(InputError, match=f"line 2: {message}"):
        list(read_conllu(write(row(1, "Pada") + line)))
