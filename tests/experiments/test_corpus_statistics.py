from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.experiments.corpus_statistics import describe_corpus


def describe(tmp_path, text):
    (tmp_path / "pairs.tsv").write_text(text, encoding="utf-8")
    return describe_corpus(load_corpus(tmp_path / "pairs.tsv"))


def test_the_real_corpus_gives_the_papers_table_3(data_dir):
    statistics = describe_corpus(load_corpus("sts.news.sr"))

    assert (statistics.n_pairs, statistics.n_annotators) == (1192, 5)
    assert (round(statistics.n_tokens, -3), round(statistics.tokens_per_text)) == (64_000, 27)
    assert round(statistics.mean_score, 2) == 2.51
    percentages = [round(share, 2) for share in statistics.score_percentages.values()]
    assert percentages == [9.06, 14.93, 16.11, 39.43, 16.53, 3.94]


def test_punctuation_is_no_token_and_the_scripts_share_their_types(tmp_path):
    statistics = describe(tmp_path, "5.0\tPada kiša!\tПАДА киша, опет.\n0.0\tSneg - 3\tKiša\n")

    assert (statistics.n_tokens, statistics.n_types, statistics.tokens_per_text) == (8, 5, 2)
    assert statistics.n_annotators is None


def test_halves_round_upward_and_unused_scores_count_zero(tmp_path):
    statistics = describe(tmp_path, "0.5\tkiša\tsneg\n2.5\tkiša\tled\n3.4\tled\tsneg\n")
    assert statistics.score_counts == {0: 0, 1: 1, 2: 0, 3: 2, 4: 0, 5: 0}


def test_a_wide_scale_lists_only_the_scores_in_use(tmp_path):
    statistics = describe(tmp_path, "80.2\tkiša\tsneg\n12.5\tkiša\tled\n")
    assert statistics.score_counts == {13: 1, 80: 1}


def test_the_sample_has_200_distinct_pairs_across_the_whole_scale():
    sample = load_corpus("sample")

    assert len(set(sample.texts)) >= 200
    assert min(describe_corpus(sample).score_percentages.values()) > 10
