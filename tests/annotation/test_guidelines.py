import pytest

from stsfinegrain.annotation.guidelines import default_guidelines, parse_scale, read_guidelines
from stsfinegrain.annotation.server import create_app
from stsfinegrain.annotation.session import open_session
from stsfinegrain.errors import InputError, StsWarning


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


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "guide.txt").write_text("\n".join(lines), encoding="utf-8")
        return read_guidelines(tmp_path / "guide.txt", range(1, 3))

    return read


@pytest.mark.parametrize(
    "form",
    [
        "# - ",
        "#-",
        "# – ",
        "# — ",
        "# = ",
        "# -> ",
        "- #: ",
        "• # - ",
        "#. ",
        "#) ",
        "(#) ",
        "#;",
        "#,",
        "# ",
    ],
)
def test_a_score_may_be_described_as_people_type_it(read, form):
    one, two = (form.replace("#", score) for score in "12")
    guidelines = read("Čitajte pažljivo.", f"{one}Različito", f"{two}Isto")

    assert guidelines.meanings == {1: ("Različito",), 2: ("Isto",)}
    assert guidelines.notes == "Čitajte pažljivo."


def test_numbered_instructions_and_ranges_stay_notes(read):
    notes = ["1. Čitajte.", "2. Ocenite.", "1-2 minuta po paru", "1 - 2 su ocene"]
    guidelines = read(*notes, "2: Isto")

    assert guidelines.meanings == {2: ("Isto",)}
    assert guidelines.notes.splitlines() == notes


PROSE = [
    "2-godišnje dete je beba.",
    "8:30 je isto što i pola devet.",
    "2 - 2 od 3 podatka moraju da se slože.",
    "1:0 je rezultat, a ne ocena.",
    "2 : 1 takođe.",
    "1,5 kg nije 2 kg.",
    "2-D i 3-D nisu isto.",
    "1- i 2-sobni stanovi nisu isto.",
    "2 = 1 + 1",
    "- 2-godišnjak je dete.",
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["#: ", "# - ", "#-", "#. ", "# ", "#\t"])
@pytest.mark.parametrize("prose", PROSE)
def test_a_sentence_that_begins_with_a_digit_is_a_note(read, form, prose):
    one, two = (form.replace("#", score) for score in "12")
    guidelines = read(prose, f"{one}Različito", f"{two}Isto")

    assert guidelines.meanings == {1: ("Različito",), 2: ("Isto",)}
    assert guidelines.notes == prose


@pytest.mark.parametrize("prose", PROSE)
def test_such_a_sentence_is_a_note_where_no_score_is_defined_too(read, prose):
    with pytest.warns(StsWarning, match="describes no score"):
        assert read(prose).notes == prose


@pytest.mark.parametrize(
    "lines",
    [
        ["1: nijedan", "2: 2 od 3"],
        ["1 - nijedan", "2 - 2 od 3"],
        ["1\tnijedan", "2\t2 od 3"],
    ],
)
def test_a_definition_may_itself_begin_with_a_digit(read, lines):
    assert read(*lines).meanings == {1: ("nijedan",), 2: ("2 od 3",)}


def test_lines_that_look_like_prose_define_the_scores_if_they_make_up_the_scale(read):
    assert read("1-različito", "2-isto").meanings == {1: ("različito",), 2: ("isto",)}


def test_a_note_says_why_a_row_would_be_blank(read):
    with pytest.warns(StsWarning, match="describes no score.*'2: Isto"):
        assert read("1. Čitajte.", "2. Ocenite.", "3. Odmorite.").meanings == {}
    with pytest.warns(StsWarning, match="line 1: the score 0 is not on the scale 1-2"):
        assert read("0 - Različito", "1 - Isto").notes == "0 - Različito"


def test_the_digest_follows_the_scale_the_meanings_and_the_notes(read, pairs_file):
    def digest(guidelines):
        with open_session(pairs_file(), guidelines.scale) as session:
            client = create_app(session, guidelines, {"": "s"}).test_client()
            return client.get("/api/v1/marks", headers={"Authorization": "Bearer s"}).json[
                "guidelines"
            ]

    texts = [["1: a"], ["1: b"], ["2: a"], ["1: a", "Čitajte."]]
    others = [default_guidelines(range(3)), default_guidelines(range(4))]
    assert len(set(map(digest, [*(read(*lines) for lines in texts), *others]))) == 6
    assert digest(read("1: a")) == digest(read("1 - a"))


def test_empty_guidelines_are_refused(tmp_path):
    (tmp_path / "guide.txt").write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        read_guidelines(tmp_path / "guide.txt", range(6))
