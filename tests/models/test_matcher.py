"""The compiled matcher against the method as it is written."""

from difflib import SequenceMatcher

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq, Prefix

from stsfinegrain import Frequencies, Preprocessor, StsWarning, Vectors, load_corpus, make_model
from stsfinegrain.models.base import greedy_match
from stsfinegrain.models.paper import cells
from stsfinegrain.models.paper.cells import string_similarities
from stsfinegrain.models.paper.matcher import COMBINATIONS, Matcher
from stsfinegrain.optimization.class_weights import Setting

WORDS = ["a", "ab", "ba", "abb", "bab", "c", "ca", "cab", "d", "dd"]
TAGS = ["Nc", "Np", "Vm", "Va", "Ag"]
VECTORS = Vectors(WORDS[:-2], np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32))
FREQUENCIES = Frequencies({word: 3**n for n, word in enumerate(WORDS[1:])})


def plain_string(a, b):
    substring = SequenceMatcher(None, a, b, autojunk=False).find_longest_match().size
    squares = LCSseq.similarity(a, b) ** 2 + Prefix.similarity(a, b) ** 2 + substring**2
    return squares / (3 * len(a) * len(b))


def plain_score(pair, setting, combine):
    a, b = (pair.a, pair.b) if len(pair.a) < len(pair.b) else (pair.b, pair.a)
    if not len(a):
        return 0.0

    def weight(i, j):
        c, d = a.classes[i], b.classes[j]
        mixed = COMBINATIONS[combine](setting.weights[c], setting.weights[d]) / 10
        return 2 ** (a.rarities[i] * b.rarities[j] - 1) * mixed * setting.allowed[c, d]

    def cell(i, j):
        x, y, s = a.vectors[i].astype(float), b.vectors[j].astype(float), setting.string_weight / 10
        cosine = x @ y / np.sqrt(x @ x * (y @ y)) if x.any() and y.any() else 0
        return (s * plain_string(a.tokens[i], b.tokens[j]) + (1 - s) * cosine) * weight(i, j)

    shared = sum(weight(i, b.tokens.index(t)) for i, t in enumerate(a.tokens) if t in b.tokens)
    rows = [i for i, token in enumerate(a.tokens) if token not in b.tokens]
    columns = [j for j, token in enumerate(b.tokens) if token not in a.tokens]
    matches = greedy_match([[cell(i, j) for j in columns] for i in rows])
    total = shared + sum(match.strength for match in matches)
    return min(1, total * (len(a) + len(b)) / (2 * len(a) * len(b)))


words = st.text("abč", min_size=1, max_size=9)


@given(st.lists(words, max_size=3), st.lists(words, max_size=3))
def test_string_similarity_is_the_plain_one(first, second):
    expected = [[plain_string(a, b) for b in second] for a in first]
    assert string_similarities(first, second).tolist() == expected


def random_pairs(random, folder, count):
    """Pairs of few words and classes, in which many cells tie."""
    texts = []
    for _ in range(count):
        words = random.permutation(WORDS)
        texts.append([random.choice(own, random.integers(1, 8)) for own in (words[:6], words[4:])])
    tags = ["\t".join(" ".join(random.choice(TAGS, len(t))) for t in pair) for pair in texts]
    (folder / "tags.txt").write_text("\n".join(tags))
    options = {"vectors": VECTORS, "frequencies": FREQUENCIES, "pretokenized": True}
    joined = [[" ".join(text) for text in pair] for pair in texts]
    return Preprocessor(**options, tags=folder / "tags.txt").transform(joined)


def random_setting(random):
    forbidden = np.triu(random.random((6, 6)) < random.random(), 1)
    weights = tuple(random.integers(7, 14, 6))
    return Setting(random.integers(3, 8), weights, ~(forbidden | forbidden.T))


def alone(matcher, settings):
    """Return each setting's r from scores that no other setting had a part in."""
    return [np.corrcoef(matcher.scores(setting), matcher.gold)[0, 1] for setting in settings]


seeded = given(st.integers(0, 2**32), st.sampled_from(list(COMBINATIONS)))


@seeded
def test_a_score_is_the_plain_one(tmp_path_factory, seed, combine):
    random = np.random.default_rng(seed)
    pairs, setting = random_pairs(random, tmp_path_factory.getbasetemp(), 5), random_setting(random)
    expected = [plain_score(pair, setting, combine) for pair in pairs]
    found = Matcher(pairs, "classes", True, combine).scores(setting)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@seeded
def test_settings_score_together_as_each_would_alone(tmp_path_factory, seed, combine):
    random = np.random.default_rng(seed)
    pairs = random_pairs(random, tmp_path_factory.getbasetemp(), 12)
    matcher = Matcher(pairs, "classes", True, combine, random.random(12))
    settings = [random_setting(random)]
    for c, d, weight in random.integers([0, 0, 7], [6, 6, 14], (40, 3)):
        changed = settings[random.integers(len(settings))].with_weight(c, weight)
        settings.append(changed.flipped(c, d) if random.random() < 0.2 else changed)
    np.testing.assert_allclose(matcher.each(settings), alone(matcher, settings), atol=1e-10)


@seeded
def test_flips_score_as_each_would_alone(tmp_path_factory, seed, combine):
    random = np.random.default_rng(seed)
    pairs = random_pairs(random, tmp_path_factory.getbasetemp(), 12)
    matcher = Matcher(pairs, "classes", True, combine, random.random(12))
    root, (c, d) = random_setting(random), random.integers(6, size=2).tolist()
    settings, classes = (
        [root, root.with_weight(c, 7), root.with_weight(d, 13)],
        [range(6), [c], [d]],
    )
    rows = [(setting, c) for setting, own in zip(settings, classes, strict=True) for c in own]
    expected = [alone(matcher, [setting.flipped(c, d) for d in range(6)]) for setting, c in rows]
    np.testing.assert_allclose(matcher.flips(settings, classes), expected, atol=1e-10)


@pytest.mark.parametrize("combine", ["arithmetic", "smaller"])
def test_long_texts_under_many_weights_score_as_each_setting_would_alone(combine):
    random, texts = np.random.default_rng(0), load_corpus("sample").texts
    sizes = [(0, 2), (10, 13), (100, 130)]
    joined = [[" ".join(pair[side] for pair in texts[a:b]) for side in (0, 1)] for a, b in sizes]
    pairs = Preprocessor().transform(
        [(a, b) for (a, _), (_, b) in zip(joined, joined[::-1], strict=True)]
    )
    settings = [Setting.uniform(29, 5, 10, True).flipped(0, 2).flipped(1, 4)]
    for k in range(140):  # more than one call takes
        settings.append(settings[k // 2].with_weight(random.integers(5), random.integers(7, 14)))

    matcher = Matcher(pairs, "classes", True, combine, np.array([1.0, 4, 2]))
    np.testing.assert_allclose(matcher.each(settings), alone(matcher, settings), atol=1e-10)
    expected = plain_score(pairs[0], settings[-1], combine)
    assert matcher.scores(settings[-1])[0] == pytest.approx(expected, abs=1e-12)


def test_constant_scores_and_constant_gold_scores_never_win(pairs):
    setting = Setting.uniform(29, 5, 10, True)
    assert Matcher([pairs[0]] * 9, "classes", True, gold=np.arange(9.0)).each([setting]) == -np.inf
    assert Matcher(pairs[:9], "classes", True, gold=np.full(9, 0.1)).each([setting]) == -np.inf


def test_a_call_that_rounding_could_decide_is_made_on_exact_scores():
    """Weights that are all in proportion tie, but their rounded scores do not."""
    corpus = load_corpus("sample")
    pairs = Preprocessor().transform(corpus.texts[:9])
    matcher = Matcher(pairs, "groups", True, gold=corpus.scores[:9])
    settings = [Setting.uniform(7, 5, weight, True) for weight in range(7, 14)]
    trials = [settings[k:] + settings[:k] for k in range(7)]
    assert matcher.best_of_each(trials, "key").tolist() == [0] * 7


@pytest.mark.parametrize("name", ["linstss", "pos-tf-stss"])
def test_pairs_whose_cells_are_not_kept_give_the_same_fit_and_scores(name, monkeypatch, recwarn):
    corpus = load_corpus("sample")

    def run():
        pairs = Preprocessor().transform(corpus.texts[:12])
        model = make_model(name, string_weight=0.5).fit(pairs[:9], corpus.scores[:9])
        return pairs, (model.learned().get("weights"), model.predict(pairs).tolist())

    _, usual = run()
    assert not recwarn.list
    for constant, value in (
        ("_KEPT_CELLS", 400),
        ("_KEPT_CELLS_PER_PAIR", 0),
        ("_MAX_CELLS", 50),
    ):
        monkeypatch.setattr(cells, constant, value)
    pairs, found = run()
    assert found == usual
    assert {pack.is_kept for pack, _ in cells.packs_of(pairs)} == {True, False}
    assert bool(recwarn.list and recwarn.pop(StsWarning)) == (name == "pos-tf-stss")


def test_a_tie_goes_to_the_first_row():
    vectors = Vectors(["p", "q", "x", "y"], [[1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 2]])
    pairs = Preprocessor(vectors=vectors, pretokenized=True).transform([("x y z", "p q")] * 2)
    model = make_model("islam-inkpen", string_weight=0).fit(pairs, [0, 1])
    # p and q tie for x. p wins, which leaves q nothing; the other way round p would get y.
    assert model.predict(pairs)[0] == pytest.approx(0.5**0.5 * 5 / 12)


@pytest.mark.parametrize("name", ["linstss", "pos-tf-stss"])
def test_the_explained_matches_add_up_to_the_score(name, pairs, scores):
    model = make_model(name).fit(pairs, scores)
    for pair, score in zip(pairs, model.predict(pairs), strict=True):
        m, n = len(pair.a), len(pair.b)
        matches = model.match_words(pair)
        assert sum(match.strength for match in matches) * (m + n) / (2 * m * n) == pytest.approx(
            score
        )
        assert all(match.a < m and match.b < n for match in matches)


@pytest.mark.parametrize(
    "params",
    [{"combine": "smaller"}, {"minimize": True}, {"keep_climbing": True}, {"string_weight": 0.35}],
)
def test_each_option_of_the_search_changes_what_is_learned(params):
    corpus = load_corpus("sample")
    pairs, scores = Preprocessor().transform(corpus.texts[:90]), corpus.scores[:90]
    usual = make_model("post-stss").fit(pairs, scores).learned()
    assert make_model("post-stss", **params).fit(pairs, scores).learned() != usual
