import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

from stsfinegrain.senses import Lexicon
from stsfinegrain.senses.measures import (
    cosines,
    distances,
    entailment_weights,
    jensen_shannon,
    similarities,
)

WORDS = ["error", "glitch", "insect"]


@pytest.fixture
def lexicon(ppdb, write):
    rules = ppdb(
        ("error", "glitch", 4, 0.25),
        ("error", "errors", 3),
        ("glitch", "flaw", 2),
        ("ant", "insect", 5),
    )
    vectors = write("vectors.txt", "error 1 0", "glitch 3 4", "insect -1 0")
    table = write(
        "table.tsv",
        "error\tfallo\t0.6",
        "error\terror\t0.8",
        "glitch\tfallo\t1",
        "insect\tbicho\t1",
    )
    return Lexicon.load(WORDS, language="en", ppdb=rules, vectors=vectors, translations=table)


def test_second_order_measures_match_the_oracle():
    rows = [{"a": 4, "b": 2}, {"b": 3, "c": 1}]
    assert cosines(rows)[0, 1] == pytest.approx(0.424264, abs=1e-5)
    assert jensen_shannon(rows)[0, 1] == pytest.approx(0.482350, abs=1e-5)


@given(st.lists(st.dictionaries(st.sampled_from("abcde"), st.floats(1, 6)), min_size=1, max_size=4))
def test_sparse_jensen_shannon_equals_scipys(rows):
    def plain(p, q):
        if not (p and q):
            return 0
        dense = [[row.get(column, 0) for column in "abcde"] for row in (p, q)]
        with np.errstate(invalid="ignore"):  # the root of a rounding error below 0
            return 1 - np.nan_to_num(jensenshannon(*dense, base=2)) ** 2

    expected = [[plain(p, q) for q in rows] for p in rows]
    np.testing.assert_allclose(jensen_shannon(rows), expected, atol=1e-9)


def test_a_words_own_score_is_its_stems_best_or_else_its_rows(lexicon):
    assert similarities("direct", WORDS, lexicon).tolist() == [[3, 4, 0], [4, 4, 0], [0, 0, 5]]


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        # Over error, errors, glitch and flaw, the rows are (3, 3, 4, 0) and (4, 0, 4, 2).
        ("second-order", 28 / (34**0.5 * 6)),
        ("jensen-shannon", 1 - jensenshannon([3, 3, 4, 0], [4, 0, 4, 2], base=2) ** 2),
        ("distributional", 0.6),
        ("translation", 0.6),
    ],
)
def test_each_measure_from_its_file(measure, expected, lexicon):
    assert similarities(measure, WORDS, lexicon)[0] == pytest.approx([1, expected, 0])
    assert distances(measure, WORDS, lexicon)[0] == pytest.approx([0, 1 - expected, 1])


def test_direct_distances_come_from_rows_of_unit_length(lexicon):
    expected = [[0, 0.2, 1], [1 - 0.5**0.5, 0, 1], [1, 1, 0]]
    np.testing.assert_allclose(distances("direct", WORDS, lexicon), expected)


def test_entailment_weights_keep_the_diagonal_and_cut_unlinked_pairs(lexicon):
    assert entailment_weights(WORDS, lexicon).tolist() == [[1, 0.75, 0], [0.75, 1, 0], [0, 0, 1]]
