"""The compiled matcher against the method as it is written."""

from difflib import SequenceMatcher

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq, Prefix

from stsfinegrain import Frequencies, Preprocessor, Vectors, load_corpus, make_model
from stsfinegrain.models.matches import greedy_match
from stsfinegrain.models.matching.cells import string_similarities
from stsfinegrain.models.matching.matcher import COMBINATIONS, Matcher
from stsfinegrain.models.matching.packing import PackedPairs
from stsfinegrain.optimization.settings import Setting, Variants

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


@given(st.integers(0, 2**32), st.sampled_from(list(COMBINATIONS)))
def test_a_tree_of_settings_scores_as_each_setting_would_alone(tmp_path_factory, seed, combine):
    random = np.random.default_rng(seed)
    halves = random.permutation(WORDS)
    texts = [random.choice(own, random.integers(0, 8)) for own in (halves[:6], halves[4:])]
    tag_file = tmp_path_factory.getbasetemp() / "tags.txt"
    tag_file.write_text("\t".join(" ".join(random.choice(TAGS, len(t))) for t in texts) + "\n")
    options = {"vectors": VECTORS, "frequencies": FREQUENCIES, "pretokenized": True}
    tags = tag_file if any(map(len, texts)) else None
    pairs = Preprocessor(**options, tags=tags).transform([[" ".join(text) for text in texts]])

    forbidden = np.triu(random.random((6, 6)) < random.random(), 1)
    root = Setting(random.integers(3, 8), random.integers(7, 14, 6), ~(forbidden | forbidden.T))
    busy = random.integers(0, 12, 2)  # parents of many flips take a path of their own
    parents = [random.integers(k + 1) for k in range(12)] + [*busy] * 14
    steps = [(parent, *random.integers(6, size=2), random.integers(7, 14)) for parent in parents]
    steps[:12:2] = [(parent, c, c, weight) for parent, c, _, weight in steps[:12:2]]
    variants = Variants.of(root, steps)

    packed = PackedPairs(pairs, uses_frequencies=True)
    found, _ = Matcher(pairs, packed, packed.classes(), combine, cap=1.0)(variants, np.arange(1))

    expected = [plain_score(pairs[0], variants[k], combine) for k in range(len(variants))]
    np.testing.assert_allclose(found[0], expected, atol=1e-12)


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
