import gzip
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.errors import InputError, StsWarning


@pytest.mark.filterwarnings("ignore:.*skipped as a header")
@pytest.mark.parametrize(
    "content",
    [
        "je 150\nkiša 12\n",
        "je→150\r\n\r\nkiša→12→\r\nnikad→0\r\n",
        "word→count\nje→150\nkiša→12\n",
        "reč;broj\nje;150\nkiša;12\n",
        "word ,count ,\nje ,150,\n,,\nkiša ,12,\n",
        "je, 150\nkiša, 12.0\n",
        '"je"→"150"\n"kiša"→"12"\n',
        "    150 je\n     12 kiša\n",
        "je 150\nkiša 12\n".encode("utf-16"),
        gzip.compress("je 150\nkiša 12\n".encode(), mtime=0),
    ],
    ids=range(10),
)
def test_ordinary_lists_give_the_same_counts(write, content):
    frequencies = Frequencies.load(write(content))
    assert (frequencies.counts, frequencies.total) == ({"je": 150, "kiša": 12}, 162)


@pytest.mark.parametrize(("separator", "point"), [("\t", "."), ("\t", ","), (" ", ",")])
def test_the_java_tools_columns_give_the_corpus_size(write, separator, point):
    rows = [
        f"{word} {count} {6 - math.log10(count):.10f} {1 - math.log10(count) / 6:.10f}\n"
        for word, count in (("je", 150), ("kiša", 12))
    ]
    text = "".join(rows).replace(" ", separator).replace(".", point)
    frequencies = Frequencies.load(write(text))
    assert frequencies.counts == {"je": 150, "kiša": 12}
    assert (frequencies.total, frequencies.rarities) == (10**6, None)


def test_stated_rarities_are_kept_where_no_size_gives_them(write):
    assert Frequencies.load(write("je→100→4→0.25\n")).rarities == {"je": 0.25}


def test_the_reference_file_gives_its_fourth_column(reference_dir):
    frequencies = Frequencies.load(reference_dir / "frequencies.txt")
    for line in (reference_dir / "frequencies.txt").read_text(encoding="utf-8").splitlines():
        word, _, _, stated = line.split("\t")
        derived = 1 - math.log(frequencies.counts[word]) / math.log(frequencies.total)
        assert (frequencies.rarities or {}).get(word, derived) == pytest.approx(float(stated))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "fewer than two tokens"),
        ("je 150\nkiša\nsneg 3\n", "line 2: 1 field against 2"),
        ("je,150\n,12\n", "line 2: a count without a word"),
        ("je 150\nkiša mnogo\n", "line 2: 'mnogo' is not a count"),
        ("je→oko 150\nkiša→12\n", "line 1: 'oko 150' is not a count"),
        ("j→e→150\nkiša→12\n", "line 1: 3 fields against 2"),
        ("je nan\nkiša 12\n", "line 1: 'nan' is not a count"),
        ("je 150\nkiša -1\n", "line 2: '-1' is not a count"),
        ("je 150\nkiša 0.002\n", "line 2: '0.002' is not a count"),
        ("je 150\nkiša 15.000\n", "line 2: '15.000' is not a count"),
        ("je 150\nkiša 12\nUkupno 162\n", "line 3: 'Ukupno' is the sum"),
        ("je→15→2→0.3\nkiša→1→3→7\n", "line 2: '3' and '7' are not"),
        ("kiša 150\n".encode() + b"\xff\xfe 3\n", "line 2: broken bytes"),
    ],
)
def test_a_bad_line_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        Frequencies.load(write(content))


def test_a_header_is_skipped_and_said(write):
    with pytest.warns(StsWarning, match="line 2: it has no count, so it is skipped as a header"):
        assert Frequencies.load(write(";\noblik;puta\nje;5\n")).counts == {"je": 5}


def test_a_repeated_word_is_added_up_and_said(write):
    with pytest.warns(StsWarning, match="line 2: a word is listed again"):
        assert Frequencies.load(write("je 2\nje 3\n")).counts == {"je": 5}


@given(
    counts=st.dictionaries(
        st.text("ačЉ019.,;-\"'#", min_size=1), st.integers(2, 10**12), min_size=1
    ),
    name=st.sampled_from(["counts.tsv", "counts.gz"]),
)
def test_whatever_is_saved_is_loaded_back(tmp_path_factory, counts, name):
    path = tmp_path_factory.getbasetemp() / name
    Frequencies(counts).save(path)
    assert Frequencies.load(path).counts == counts
    assert path.read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")
