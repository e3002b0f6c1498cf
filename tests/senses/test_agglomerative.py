from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError
from stsfinegrain.senses import Benchmark, Lexicon, SenseClusterer, evaluate_senses
from stsfinegrain.senses.algorithms import Dendrogram
from stsfinegrain.senses.evaluation import best_setting
from stsfinegrain.senses.measures import linked_cosines

WORDS = [f"w{letter}x" for letter in "abcdefghijkl"]


def lexicon_of(matrix, **resources):
    vectors = Vectors(WORDS[: len(matrix)], np.array(matrix, np.float32))
    return Lexicon.load(vectors.words, normalizer="none", vectors=vectors, **resources)


def plain_average_linkage(matrix, threshold):
    groups = [[item] for item in range(len(matrix))]
    while len(groups) > 1:
        a, b = max(combinations(groups, 2), key=lambda pair: matrix[np.ix_(*pair)].mean())
        if matrix[np.ix_(a, b)].mean() < threshold:
            break
        groups = [group for group in groups if group not in (a, b)] + [a + b]
    return set(map(frozenset, groups))


@given(st.integers(0, 999), st.integers(2, 9), st.lists(st.floats(-1, 1), max_size=6))
def test_each_cut_of_a_dendrogram_is_plain_average_linkage(seed, size, thresholds):
    points = np.random.default_rng(seed).normal(size=(size, 3))
    tree = Dendrogram(points @ points.T)
    for threshold in thresholds:
        labels = np.array(tree.cut(threshold))
        found = {frozenset(np.flatnonzero(labels == label)) for label in labels}
        assert found == plain_average_linkage(points @ points.T, threshold)


@pytest.mark.parametrize(
    ("threshold", "centering", "sizes"),
    [(0.5, 0, [3]), (0.7, 0, [2, 1]), (0.3, 0.4, [3]), (0.3, 0.5, [2, 1]), (1.1, 0, [1, 1, 1])],
)
def test_groups_merge_down_to_the_threshold_plus_a_share_of_the_mean(threshold, centering, sizes):
    lexicon = lexicon_of([[1, 0], [2, 0], [3, 4]])  # cosines 1, 0.6 and 0.6, with mean 0.733
    clusterer = SenseClusterer("agglomerative", threshold=threshold, centering=centering)
    assert list(map(len, clusterer.cluster("x.n", WORDS[:3], lexicon))) == sizes


def test_small_sets_and_stems():
    words = ["kuća", "kuće"]
    lexicon, strict = Lexicon.load(words), SenseClusterer("agglomerative", threshold=2)
    assert strict.cluster("dom.n", ["dom"], lexicon) == []
    assert strict.cluster("dom.n", words, lexicon) == [words]


def test_links_add_for_the_pair_and_for_shared_neighbours(write):
    lexicon = lexicon_of(np.eye(3), links=write("links", "wax wbx", "wcx wbx"))
    found = linked_cosines(WORDS[:3], "n", lexicon, link_weight=0.5, frame_weight=0)
    assert found[0, 1:] == pytest.approx([0.5 * (1 + 2 / 6**0.5) / 2, 0.5 * (0 + 1 / 2) / 2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shared", [0, 1, 10])
def test_the_default_splits_other_vectors_however_alike_they_all_are(shared):
    senses = np.repeat(np.eye(3), 4, axis=0) + np.random.default_rng(0).normal(0, 0.1, (12, 3))
    lexicon = lexicon_of(np.c_[senses, np.full(12, shared)])
    assert SenseClusterer().cluster("x.n", WORDS, lexicon) == [WORDS[:4], WORDS[4:8], WORDS[8:]]


@pytest.fixture
def planted():
    """A lexicon with three noisy senses, and a benchmark of ten samples of its words."""
    random = np.random.default_rng(0)
    lexicon = lexicon_of(np.repeat(np.eye(3, 8), 4, axis=0) + random.normal(0, 0.3, (12, 8)))
    sets = {f"t{n}.n": sorted(random.choice(WORDS, 8, replace=False).tolist()) for n in range(10)}
    reference = {target: [WORDS[:4], WORDS[4:8], WORDS[8:]] for target in sets}
    return Benchmark("planted", sets, reference), lexicon


def score(benchmark, lexicon, **settings):
    clusterer = SenseClusterer("agglomerative", **settings)
    return evaluate_senses(benchmark, [clusterer], lexicon).scores[-1]


@pytest.mark.parametrize("half", [0, 1])
def test_a_halfs_classes_cannot_change_its_own_settings(half, planted):
    benchmark, lexicon = planted
    changed = {target: [WORDS] for target in list(benchmark.sets)[half::2]}
    tampered = Benchmark("tampered", benchmark.sets, benchmark.reference | changed)
    before, after = score(benchmark, lexicon).tuned, score(tampered, lexicon).tuned
    assert before[half] == after[half]
    assert before[1 - half] != after[1 - half]


def test_each_half_is_scored_with_the_settings_that_are_reported_for_it(planted):
    benchmark, lexicon = planted
    lumped = {target: [WORDS] for target in list(benchmark.sets)[::2]}
    reference = benchmark.reference | lumped
    whole = score(Benchmark("whole", benchmark.sets, reference), lexicon)
    parts = [
        evaluate_senses(Benchmark("half", dict(sets), reference), [clusterer], lexicon)
        for half, clusterer in enumerate(whole.tuned)
        for sets in [list(benchmark.sets.items())[half::2]]
    ]
    found = [part.scores[-1].paired_f for part in parts]
    assert whole.paired_f == pytest.approx(np.average(found, weights=[p.n_classes for p in parts]))
    assert whole.paired_f < 0.7  # each half suffers the other's settings


def test_a_grid_that_shares_dendrograms_equals_separate_runs(planted):
    benchmark, lexicon = planted
    grid = [SenseClusterer(threshold=t / 5, centering=c) for t in range(5) for c in (0, 0.5)]
    separate = [evaluate_senses(benchmark, [cell], lexicon).scores[-1] for cell in grid]
    assert not any(run.tuned for run in separate)
    assert evaluate_senses(benchmark, grid, lexicon).scores[3:] == separate


@pytest.mark.parametrize(
    ("cells", "best"),
    [
        ([(0.9, 0.0), (0.5, 0.3), (0.6, 0.2)], 2),
        ([(0.9, 0.0), (0.5, 0.1)], 0),
        ([(0.1, 0.5), (0.7, 0.5), (0.7, 0.5), (0.7, 0.5)], 2),
    ],
)
def test_the_best_f_wins_among_settings_that_split(cells, best):
    assert best_setting(np.array([cells]), np.ones(1)) == best


def test_an_encoder_reads_english_words_alone_and_in_their_frame(tiny_encoder):
    from sentence_transformers import SentenceTransformer

    words, model = ["fly", "take_off"], SentenceTransformer(tiny_encoder)
    lexicon = Lexicon.load(words, language="en", encoder=tiny_encoder)
    alone, framed = (
        model.encode(texts, normalize_embeddings=True)
        for texts in (["fly", "take off"], ["to fly", "to take off"])
    )
    for weight, (a, b) in ((0, alone), (1, framed), (0.5, alone + framed)):
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        assert linked_cosines(words, "v", lexicon, 0, weight)[0, 1] == pytest.approx(
            cosine, abs=1e-6
        )


def test_an_encoder_reads_both_serbian_scripts_alike_and_excludes_vectors(tiny_encoder):
    lexicon = Lexicon(encoder=tiny_encoder)
    assert lexicon.vector("Новине") == pytest.approx(lexicon.vector("novine"))
    with pytest.raises(InputError, match="Choose one"):
        Lexicon(encoder=tiny_encoder, vectors=Vectors(["a"], np.ones((1, 2), np.float32)))


def test_an_encoder_on_the_command_line_brings_in_the_method(tiny_encoder, cli, write):
    sets = write("sets", "list.n :: novine časopis drvo cvet", "put.n :: cesta staza način")
    gold = write("gold", "list.n :: novine časopis", "list.n :: drvo", "put.n :: cesta staza")
    run = cli("senses", "cluster", sets, "--encoder", tiny_encoder, "--threshold", -1)
    assert run.out.startswith("agglomerative: threshold=-1")
    assert "novine časopis drvo cvet" in run.out
    arguments = "--sets", sets, "--reference", gold, "--encoder", tiny_encoder, "--format", "json"
    *_, hgfc, spectral, ours = cli("senses", "evaluate", *arguments).json["results"][0]["scores"]
    assert [(s["system"], len(s["tuned"])) for s in (hgfc, spectral, ours)] == [
        ("hgfc", 0),
        ("spectral", 0),
        ("agglomerative", 2),
    ]
