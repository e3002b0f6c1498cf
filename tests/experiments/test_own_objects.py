"""What researchers already hold: tables, encoders, arrays and searches."""

import csv
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from stsfinegrain import (
    InputError,
    Results,
    SimilarityModel,
    StsWarning,
    evaluate_model,
    load_corpus,
    load_results,
    run_benchmark,
    run_experiment,
    train,
)

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")


class Dataset:
    """What a Hugging Face `Dataset` shows of itself."""

    def __init__(self, rows):
        self.rows, self.column_names, self.shape = rows, list(rows[0]), (len(rows), 3)

    def __iter__(self):
        return iter(self.rows)


TABLES = {
    "frame": lambda frame: frame.set_index(frame.index[::-1]),
    "dict rows": lambda frame: frame.to_dict("records"),
    "a stream of them": lambda frame: iter(frame.to_dict("records")),
    "columns": lambda frame: frame.to_dict("list"),
    "tuples": lambda frame: list(frame.itertuples(index=False, name=None)),
    "dataset": lambda frame: Dataset(frame.to_dict("records")),
}


@pytest.fixture
def frame(small_corpus, scores):
    texts = load_corpus(small_corpus).texts
    return pd.DataFrame(texts, columns=["sentence1", "sentence2"]).assign(score=scores)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_in_memory_is_a_corpus(table, frame, small_corpus):
    def figures(corpus):
        return [
            run_experiment("joint", corpus(), folds=2)[0].value,
            run_experiment("joint", [corpus(), "contrasts"], folds=2)[0].value,
            run_experiment("joint", "sample", tests=corpus())[0].value,
            run_benchmark((), "joint", tasks=corpus())[0].value,
            train("joint", corpus(), folds=0).slope,
        ]

    assert figures(lambda: table(frame)) == figures(lambda: small_corpus)


def test_two_tables_get_labels_of_their_own(frame):
    results = run_benchmark((), "linstss", tasks=[frame[:20], frame[20:]], corpus=frame[:20])
    assert len({result.corpus for result in results}) == 2
    assert [result.protocol for result in results] == ["pooled", "test"]


def test_an_encoder_meets_each_text_once(frame):
    class Lengths:
        def encode(self, texts):
            Counting.texts.update(texts)
            return np.array([[len(text), 50] for text in texts])

    frame["sentence2"] = [*frame["sentence1"][1:], "Poslednja."]
    Counting.texts.clear()
    first, _ = run_experiment(Lengths(), frame, seeds=[1, 2], protocol="full", jobs=2)
    a, b = (np.arctan2(frame[side].str.len(), 50) for side in ("sentence1", "sentence2"))
    assert first.folds[0].predictions == pytest.approx(np.cos(a - b))
    assert (first.model, len(Counting.texts), set(Counting.texts.values())) == ("Lengths", 41, {1})


class Counting:
    texts = Counter()  # noqa: RUF012


def test_a_sentence_transformer_is_a_model_and_is_known_again(tiny_encoder, frame, tmp_path):
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(tiny_encoder, device="cpu")
    (found,) = run_experiment(encoder, frame, protocol="full", checkpoints=tmp_path)
    a, b = (encoder.encode(frame[side].tolist()) for side in ("sentence1", "sentence2"))
    assert found.folds[0].predictions == pytest.approx(encoder.similarity_pairwise(a, b), abs=1e-5)
    with pytest.warns(StsWarning, match="Reusing 40 of 40"):
        run_experiment(SentenceTransformer(tiny_encoder, device="cpu"), frame, checkpoints=tmp_path)
    changed = SentenceTransformer(tiny_encoder, device="cpu")
    next(changed.parameters()).data[7, 0] += 1
    assert run_experiment(changed, frame, protocol="full")[0].signature != found.signature


@pytest.mark.parametrize(
    "form", [np.asarray, list, pd.Series, lambda x: x[:, None], lambda x: pd.DataFrame({"pred": x})]
)
def test_predictions_may_be_an_array(form, frame, scores):
    (found,) = run_experiment(corpora=frame, predictions=form(scores / 7), protocol="full")
    assert found.folds[0].predictions.tolist() == (scores / 7).tolist()


def test_several_arrays_may_have_labels(frame, scores):
    both = run_experiment(corpora=frame, predictions={"up": scores, "down": -scores}, folds=2)
    assert [(r.model, r.value) for r in both] == [
        ("up", pytest.approx(1)),
        ("down", pytest.approx(-1)),
    ]
    assert len(run_experiment(corpora=frame, predictions=[scores, list(-scores)], folds=2)) == 2
    labels = frame.assign(score=(scores > 2.5) * 1)
    assert run_experiment(corpora=labels, predictions=scores > 2.5)[0].value == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.ones(39), "39 predictions for 40 pairs"),
        (np.ones((40, 2)), "2 columns"),
        (np.r_[np.ones(39), np.nan], "row 40"),
        (np.r_[np.nan, np.ones(40)], "row 1"),
    ],
)
def test_a_bad_array_says_why(given, message, frame):
    with pytest.raises(InputError, match=message):
        run_experiment(corpora=frame, predictions=given)


def test_the_file_of_predictions_has_the_texts(frame, tmp_path):
    frame.loc[0, "sentence1"] = '=1+1, "rekao je"\nu dva reda'
    texts = frame[["sentence1", "sentence2"]].to_numpy().tolist()
    Results([evaluate_model("joint", texts, frame["score"], folds=2)]).write(tmp_path)
    found = {
        int(r["pair"]): [r["text1"], r["text2"]] for r in rows_of(tmp_path / "predictions.csv")
    }
    assert found == dict(enumerate(texts)) | {0: ["'" + texts[0][0], texts[0][1]]}
    assert (tmp_path / "predictions.csv").stat().st_mode & 0o077 == 0
    assert texts[1][0] not in (tmp_path / "results.json").read_text("utf-8")


class Tuned(SimilarityModel):
    def fit(self, pairs, scores):
        return self

    def similarity(self, pair):
        return len(pair.a)

    def learned(self):
        return {"depth": np.int64(3), "mix": {"stems": np.float32(0.5)}, "line": np.array([7, 9])}


def lengths(pairs):
    return [[len(a), len(b)] for a, b in pairs]


SEARCH = GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": np.array([13, 13])}, cv=2)
CHOICES = [
    (Tuned(), {"depth": "3", "mix stems": "0.5000", "line 0": "7", "line 1": "9"}),
    (make_pipeline(FunctionTransformer(lengths), SEARCH), {"gridsearchcv__ridge__alpha": "13"}),
    (GridSearchCV(Tuned(), {}, cv=2), {"depth": "3"}),
]


@pytest.mark.parametrize(("model", "chosen"), CHOICES)
def test_what_a_fold_chose_reaches_the_weights_and_the_report(model, chosen, frame, tmp_path):
    run_experiment(model, frame, folds=2).write(tmp_path)
    load_results(tmp_path).write(tmp_path / "again")
    run_benchmark((), model, tasks=frame, corpus=frame).write(tmp_path / "pooled")
    for folder, prefix in (".", ""), ("again", ""), ("pooled", "fold 1 "):
        rows = rows_of(tmp_path / folder / "weights.csv")
        found = {row["parameter"].removeprefix(prefix): row["value"] for row in rows}
        assert found.items() >= chosen.items()
        assert all(
            name in (tmp_path / folder / "report.html").read_text("utf-8") for name in chosen
        )
