import gzip
import tracemalloc

import pytest

from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.senses.links import Link, read_link_list, read_ppdb, read_translations
from stsfinegrain.senses.wordsets import read_paraphrase_sets, read_reference_clusters


def test_sets_are_read_with_or_without_scores(write):
    path = write(
        "sets", "bug.n :: insect Bug 3 insect ", "", "a.m..r :: early 3.1; at_dawn 2,7;", "x.v ::"
    )
    expected = {"bug.n": ["insect", "Bug", "3"], "a.m..r": ["early", "at_dawn"], "x.v": []}
    assert read_paraphrase_sets(path) == expected


def test_one_scored_paraphrase_needs_no_semicolon(write):
    assert read_paraphrase_sets(write("sets", "bug.n :: insect 3.1")) == {"bug.n": ["insect"]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sets_from_windows_and_with_loose_accents_are_the_same(encoding, tmp_path):
    path = tmp_path / "sets"
    path.write_bytes("list.n\t::\tc\u030casopis\xa0drvo\r\n".encode(encoding))
    assert read_paraphrase_sets(path) == {"list.n": ["časopis", "drvo"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("post.n job", "expected one '::'"),
        ("post.n :: job mail.n :: post", "expected one '::'"),
        ("post :: job", "not a target"),
        ("bug.n :: glitch", "has a set already"),
        ("post.n :: job 3.1; mail high;", "not a word and its score"),
        ("post.n :: job, mail", "holds a separator"),
        ("post.n :: job;mail", "holds a separator"),
    ],
)
def test_a_bad_set_names_its_line(line, message, write):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_paraphrase_sets(write("sets", "bug.n :: insect", line))


def test_an_empty_file_is_an_error(write):
    with pytest.raises(InputError, match="is empty"):
        read_paraphrase_sets(write("sets", " "))


def test_reference_classes_keep_their_order_and_their_twins(write):
    path = write("gold", "x.n :: c d ", "x.n :: ", "y.v :: e", "x.n :: a b", "x.n :: a b")
    assert read_reference_clusters(path) == {
        "x.n": [["c", "d"], ["a", "b"], ["a", "b"]],
        "y.v": [["e"]],
    }


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_ppdb_keeps_the_best_line_of_each_needed_pair(compress, ppdb):
    path = ppdb(
        ("bug", "listening device", 2, 0.1),
        ("listening device", "bug", 3, 0.5),
        ("bug", "listening device", 1, 0.2),
        ("bug", "[NP,1] bug", 5),
        ("moth", "insect", 4),
        ("flaw", "bug", 2),
    )
    path.write_bytes(compress(path.read_bytes()))
    assert read_ppdb(path, {"bug", "listening_device"}) == {
        "bug": {"listening_device": Link(3, 0.5), "flaw": Link(2, 0)},
        "listening_device": {"bug": Link(3, 0.5)},
    }


def test_missing_ppdb_values_are_counted_aloud(ppdb):
    with pytest.warns(StsWarning) as notes:
        links = read_ppdb(ppdb(("bug", "flaw", "NA"), ("bug", "moth", 2, "NA")), {"bug"})
    assert links == {"bug": {"moth": Link(2, 0)}}
    assert ["1 of the needed lines" in str(note.message) for note in notes] == [True, True]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("[NN] ||| a ||| b ||| PPDB2.0Score=3 ||| 0-0", "this line has 5"),
        ("[NN] ||| a ||| b ||| p(e|f)=3 ||| 0-0 ||| Equivalence", "PPDB2.0Score is missing"),
        (("a", "b", "high"), "PPDB2.0Score is 'high'"),
        (("a", "b", 3, 1.5), "probability from 0 to 1"),
    ],
)
def test_a_bad_ppdb_line_is_named_even_if_it_is_not_needed(rule, message, ppdb):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_ppdb(ppdb(("bug", "flaw", 2), rule), {"bug"})


def test_ppdb_memory_does_not_follow_the_file(ppdb):
    def peak(size):
        path = ppdb(*((f"a{number}", f"b{number}", 2) for number in range(size)))
        tracemalloc.start()
        try:
            assert read_ppdb(path, {"a7"}) == {"a7": {"b7": Link(2)}}
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(24_000) < 1.2 * peak(8000)  # both beyond the buffer that a file is read through


def test_a_link_list_is_made_symmetric(write):
    path = write("links", "bug flaw moth", "defect flaw", "ant bee")
    assert read_link_list(path, {"flaw"}) == {"flaw": {"bug": Link(1), "defect": Link(1)}}


def test_ppdb_is_not_mistaken_for_a_link_list(ppdb):
    with pytest.raises(InputError, match=r"line 1: .*`ppdb=`"):
        read_link_list(ppdb(("bug", "flaw", 2)), {"bug"})


def test_translations_are_kept_for_the_needed_words(write):
    path = write("table", "pen drive\tmemoria usb\t0,5", "pen\tpluma\t1")
    assert read_translations(path, {"pen_drive"}) == {"pen_drive": {"memoria usb": 0.5}}


@pytest.mark.parametrize("line", ["pen pluma 1", "pen\tpluma\t-2.3", "pen\t\t1", "bug\tbicho\t0.4"])
def test_a_bad_translation_names_its_line(line, write):
    with pytest.raises(InputError, match="line 2"):
        read_translations(write("table", "bug\tbicho\t0.5", line), {"bug"})
