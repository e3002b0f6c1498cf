import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from stsfinegrain import Index, InputError, SimilarityModel, choose_threshold


class Told(SimilarityModel):
    """Reads its score off the first text."""

    def similarity(self, pair):
        return float(pair.a.given.split()[1])


def labelled(examples):
    return [
        {"text1": f"ocena {score}", "text2": f"par {n}", "label": int(label)}
        for n, (score, label) in enumerate(examples)
    ]


@given(
    st.lists(st.tuples(st.integers(1000, 1300).map(lambda n: n / 997), st.booleans()), min_size=4),
    st.sampled_from([0.6, 0.9, 1]),
)
def test_the_threshold_keeps_its_precision_and_no_other_finds_more(stand_in, examples, precision):
    scores, labels = map(np.array, zip(*examples, strict=True))
    good = [score for score in scores if labels[scores >= score].mean() >= precision]
    assume(good and not labels.all())
    value = choose_threshold(labelled(examples), precision, scorer=stand_in(predictor=Told())).value
    assert labels[scores >= value].mean() >= precision
    assert labels[scores >= value].sum() == labels[scores >= min(good)].sum()


def test_the_figures_are_cross_validated(stand_in):
    separate = [(4 + n / 100, True) for n in range(20)] + [(n / 10, False) for n in range(20)]
    found = choose_threshold(labelled(separate), 1, scorer=stand_in(predictor=Told()))
    assert (found.precision, found.recall) == (1, 0.95)  # the lowest match falls below the others'


def test_queries_name_their_rows_by_key_text_or_number(stand_in):
    rows = [{"id": "k1", "text": "pada jaka kiša"}, {"id": "k2", "text": "gori stara deponija"}]
    queries = ["jaka kiša", "stara deponija", "deponija gori", "jaka kafa bez šećera", "voz kasni"]
    found = [
        choose_threshold(
            list(zip(queries, [*answers, None, None], strict=True)),
            1,
            index=Index(rows, key=key, scorer=stand_in()),
        )
        for key, answers in [("id", ["k1", "k2", "k2"]), (None, [1, 2, "gori stara deponija"])]
    ]
    assert found[0] == found[1]
    index = Index(rows, scorer=stand_in())
    answered = [bool(hits) for hits in index.query_all(queries, min_relevance=found[0].value)]
    assert answered == [True, True, True, False, False]
    with pytest.raises(InputError, match="row 1: '7' is no row's text or number"):
        choose_threshold([("kiša", 7)], index=index)


def test_a_precision_that_cannot_be_had_is_refused(stand_in):
    with pytest.raises(InputError, match="No threshold gives a precision"):
        choose_threshold(labelled([(4, False), (3, True)]), scorer=stand_in(predictor=Told()))
