import pytest

from stsfinegrain.annotation.guidelines import default_guidelines, parse_scale, read_guidelines
from stsfinegrain.errors import InputError


@pytest.mark.parametrize("text", ["5", "5-0", "3-3", "0-10", "-1-1", "low-high"])
def test_a_scale_that_the_file_cannot_hold_is_refused(text):
    with pytest.raises(InputError, match="one digit each"):
        parse_scale(text)


@pytest.mark.parametrize(
    ("scale", "described"),
    [("0-5", [0, 1, 2, 3, 4, 5]), ("1-5", [1, 2, 3, 4, 5]), ("0-1", [0, 1]), ("1-7", [1, 7])],
)
def test_the_default_meanings_run_from_different_to_same_in_two_languages(scale, described):
    meanings = default_guidelines(parse_scale(scale)).meanings

    assert list(meanings) == described
    assert len({line for serbian, english in meanings.values() for line in (serbian, english)}) == (
        2 * len(described)
    )
    assert "different" in meanings[described[0]][1]
    assert "znače isto" in meanings[described[-1]][0]


def test_the_stored_sample_opens(formats):
    guidelines = read_guidelines(formats / "guidelines-v1.txt", range(3))

    assert guidelines.meanings == {
        0: ("Različito", "Different"),
        1: ("Slično", "Alike"),
        2: ("Isto",),
    }
    assert guidelines.notes == "Ocenite značenje, a ne stil."


def test_a_described_score_must_be_on_the_scale(formats):
    with pytest.raises(InputError, match="line 6: the score 2 is not on the scale 0-1"):
        read_guidelines(formats / "guidelines-v1.txt", range(2))


def test_empty_guidelines_are_refused(tmp_path):
    (tmp_path / "guide.txt").write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        read_guidelines(tmp_path / "guide.txt", range(6))
