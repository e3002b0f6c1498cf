import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.data.stsanno import MARKS, Entry, format_line, parse_line
from stsfinegrain.errors import InputError


@pytest.mark.parametrize(
    ("line", "entry", "score"),
    [
        ("kiša\tsneg", Entry("", "kiša", "sneg"), None),
        ("?\tkiša\tsneg", Entry("?", "kiša", "sneg"), None),
        ("0\tkiša\tsneg", Entry("0", "kiša", "sneg"), 0),
        ('3\t"kiša \t sneg"', Entry("3", '"kiša ', ' sneg"'), 3),
        ("\tkiša\tsneg", Entry("", "kiša", "sneg"), None),
        ("kiša\tsneg\t", Entry("", "kiša", "sneg"), None),
    ],
)
def test_each_kind_of_line_is_read(line, entry, score):
    assert parse_line(line, "here") == entry
    assert entry.score == score


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("kiša", "found 1"),
        ("3\tkiša\tsneg\tled", "found 4"),
        ("3.5\tkiša\tsneg", "'3.5', which is neither one digit"),
        ('"3"\t"kiša"\t"sneg"', "the fields are quoted"),
        ("3\tkiša", "a text is missing"),
        ("3\tkiša\t ", "a text is missing"),
        ("3\t5\tsneg", "only a digit"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(line, cause):
    with pytest.raises(InputError, match=f"^line 7: .*{cause}"):
        parse_line(line, "line 7")


@given(
    st.lists(st.text(' ?3aš"', max_size=3), min_size=2, max_size=3), st.sampled_from(sorted(MARKS))
)
def test_any_readable_line_keeps_its_texts_under_any_mark(fields, mark):
    try:
        entry = parse_line("\t".join(fields), "here")._replace(mark=mark)
    except InputError:
        return
    assert parse_line(format_line(entry), "here") == entry
