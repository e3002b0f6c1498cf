import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from stsfinegrain import (
    Preprocessor,
    Scorer,
    StsWarning,
    evaluate_model,
    explain,
    load_corpus,
    make_model,
    train,
)
from stsfinegrain.models.catalog import PAPER_MODELS

# Of equal length and with a repeated word, where the matcher goes by the order of the texts.
UNEVEN = [
    ("Vlada i ministar i sud rade.", "Premijer i tužilac danas brzo odlučuju."),
    ("Kiša pada pa pada.", "Sneg pada celog dana."),
]
SWAPPED = [(b, a) for a, b in UNEVEN]


@pytest.mark.parametrize("name", [*PAPER_MODELS, "ensemble"])
def test_the_order_of_the_texts_makes_no_difference(name, small_corpus, tmp_path):
    train(name, small_corpus, folds=0).save(tmp_path / "m.sts")
    scorer = Scorer.load(tmp_path / "m.sts")
    assert scorer.model == name
    assert scorer.score(UNEVEN) == pytest.approx(scorer.score(SWAPPED))


def test_nor_does_it_in_a_search_or_an_explanation(small_corpus):
    search = GridSearchCV(make_model("linstss"), {"string_weight": [0.3, 0.7]}, cv=2)
    scorer = train(search, small_corpus, folds=0)
    one, other = (explain(*texts[1], scorer=scorer) for texts in (UNEVEN, SWAPPED))
    assert one.score == other.score
    assert {match[:2] for match in one.matches} == {match[1::-1] for match in other.matches}
    assert ("pada", "pada") in {match[:2] for match in one.matches}


def test_the_papers_models_and_stored_ones_keep_the_papers_rule(pairs, scores, formats):
    model = make_model("linstss").fit(pairs, scores)
    one, other = (model.predict(Preprocessor().transform(texts)) for texts in (UNEVEN, SWAPPED))
    assert (one != other).all()
    stored = Scorer.load(formats / "pinned-v1" / "linstss.sts")
    assert (stored.score(UNEVEN) != stored.score(SWAPPED)).all()
    assert stored.preprocessor.folding == "basic"


@pytest.mark.parametrize(
    ("options", "folding"),
    [("", "full"), ("--folding basic", "basic"), ("--pretokenized", "basic")],
)
def test_the_command_folds_fully_by_default(options, folding, cli, small_corpus, tmp_path):
    common = "--model", "joint", "--corpus", small_corpus, "--output", tmp_path / "m.sts"
    assert cli("train", *common, *options.split()).status == 0
    assert Scorer.load(tmp_path / "m.sts").preprocessor.folding == folding


def test_the_function_folds_fully_by_default(small_corpus):
    scorer = train("word-overlap", small_corpus, folds=0)
    assert scorer.score([("Ispit je 7.6.2025.", "<b>Ispit</b> je 7. 6. 2025.")]).tolist() == [5]


def test_the_reported_figure_is_cross_validated(cli, small_corpus, tmp_path):
    corpus = load_corpus(small_corpus)
    pairs = Preprocessor(fold_diacritics=True, folding="full").transform(corpus.texts)
    expected = evaluate_model("ensemble", pairs, corpus.scores, folds=5).value
    with pytest.warns(StsWarning, match=f"r = {expected:.3f}.*only for text like this corpus"):
        scorer = train("ensemble", corpus)
    assert np.corrcoef(scorer.score(corpus.texts), corpus.scores)[0, 1] > expected + 0.1
    run = cli("train", "--corpus", small_corpus, "--output", tmp_path / "m.sts", "--format", "json")
    assert run.json["cross_validation"]["value"] == pytest.approx(expected)
