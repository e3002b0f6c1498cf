import csv
import io

import pytest

from stsfinegrain.models.catalog import PAPER_MODELS

QUICK = ("evaluate", "--model", "word-overlap")


def test_with_no_corpus_to_be_had_the_default_run_uses_the_sample(cli, monkeypatch):
    monkeypatch.delenv("STSFINEGRAIN_DATA", raising=False)
    run = cli("evaluate", "--protocol", "paper", "--folds", 3)
    assert run.status == 0
    assert "STS.news.sr" in run.err
    assert run.out.startswith("sample (model-written")
    assert all(name in run.out for name in (*PAPER_MODELS, "Coverage", "Signature"))
    assert "published" not in run.out
    assert cli(*QUICK, "--corpus", "sts.news.sr").status == 2


@pytest.mark.parametrize(
    ("options", "shown"),
    [("--protocol paper", True), ("--protocol cv", False), ("--protocol paper --folds 5", False)],
)
def test_the_papers_figure_stands_only_beside_its_own_protocol(options, shown, cli, data_dir):
    assert ("0.7367" in cli(*QUICK, *options.split()).out) == shown


def test_the_json_has_the_promised_fields(cli, small_corpus):
    normalizers = "--normalizer", "none", "--normalizer", "lemmagen"
    run = cli(
        *QUICK, "--corpus", small_corpus, *normalizers, "--protocol", "full", "--format", "json"
    )
    first, second = run.json["results"]
    assert first.keys() >= {"model", "corpus", "signature", "pearson_pooled", "spearman"}
    assert (first["normalizer"], second["normalizer"], first["n_pairs"]) == ("none", "lemmagen", 40)
    (fold,) = first["folds"]
    assert fold.keys() == {"pearson", "test_indices", "predictions", "params"}
    assert fold["test_indices"] == list(range(40))


@pytest.mark.parametrize(
    ("format", "mark"), [("csv", "model,normalizer"), ("markdown", "|:--"), ("latex", r"\toprule")]
)
def test_the_other_formats(format, mark, cli, small_corpus):
    assert mark in cli(*QUICK, "--corpus", small_corpus, "--format", format).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model linsts", "Choose from: word-overlap"),
        ("--normalizer porter", "Choose from: none"),
        ("--tagger mine", "Choose from: crf"),
        ("--param depth=3", "parameter 'depth'"),
        ("--param depth", "NAME=VALUE"),
        ("--jobs 0", "0 jobs"),
        ("--language en --model joint", "--vectors"),
    ],
)
def test_a_mistake_gives_status_2_and_advice(arguments, message, cli, small_corpus):
    run = cli(*QUICK, "--corpus", small_corpus, *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_english_runs_on_penn_tags_and_own_vectors(cli, tmp_path):
    nouns = ["dogs", "cats", "cars", "rain", "snow", "birds"]
    rows = [(abs(i - j), a, b) for i, a in enumerate(nouns) for j, b in enumerate(nouns)]
    (tmp_path / "c").write_text(
        "".join(f"{5 - d}\tThe {a} came.\tSome {b} left\n" for d, a, b in rows)
    )
    (tmp_path / "t").write_text("DT NNS VBD\tDT NNS VBD\n" * len(rows))
    (tmp_path / "v").write_text("".join(f"{w} {i} {5 - i}\n" for i, w in enumerate(nouns)))
    files = "--corpus", tmp_path / "c", "--tags", tmp_path / "t", "--vectors", tmp_path / "v"
    run = cli("evaluate", *files, "--language", "en", "--folds", 3, "--format", "json")
    result = run.json["results"][-1]
    assert result["pearson"] > 0.7
    assert len(result["folds"][0]["params"]["weights"]) == 36


def test_predictions_from_elsewhere_score_as_the_model_did(cli, small_corpus, tmp_path):
    common = "--corpus", small_corpus, "--protocol", "paper", "--folds", 3
    cli("evaluate", *common, "--export-folds", tmp_path / "folds.tsv")
    cli("evaluate", *common, "--model", "linstss", "--output", tmp_path / "ours")
    theirs = tmp_path / "ours" / "predictions.csv"
    rows = list(csv.DictReader(io.StringIO(theirs.read_text())))
    exported = (tmp_path / "folds.tsv").read_text().splitlines()
    assert exported == ["fold\tpair", *(f"{row['fold']}\t{row['pair']}" for row in rows)]

    cli("evaluate", *common, "--predictions", theirs, "--output", tmp_path / "theirs")
    (found,) = cli("compare", tmp_path / "ours", tmp_path / "theirs", "--format", "json").json[
        "comparisons"
    ]
    assert found["difference"] == pytest.approx(0, abs=1e-9)
    other = cli("evaluate", "--corpus", small_corpus, "--predictions", theirs)
    assert other.status == 2
    assert "is not a test pair" in other.err


def test_predictions_may_be_one_a_line(cli, small_corpus, scores, tmp_path):
    arguments = "evaluate", "--corpus", small_corpus, "--predictions", tmp_path / "p"
    (tmp_path / "p").write_text("".join(f"{2 * score}\n" for score in scores))
    assert cli(*arguments, "--format", "json").json["results"][0]["pearson"] == pytest.approx(1)
    (tmp_path / "p").write_text("1\n2\n")
    assert "line 2: 2 predictions for 40 pairs" in cli(*arguments).err


def test_the_report_stands_alone_and_shows_text_as_text(cli, small_corpus, tmp_path, browser):
    nasty = "<script>document.title='x'</script> =1+1"
    corpus = tmp_path / "c.tsv"
    corpus.write_bytes(small_corpus.read_bytes() + f"0\t{nasty}\t{nasty}\n".encode())
    cli("evaluate", "--corpus", corpus, "--model", "post-stss", "--folds", 2, "--output", tmp_path)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert requests == [page.url]
    assert page.locator("svg").count() == 4
    assert page.locator(".points circle").count() == 41
    assert nasty in page.inner_text("details")
    assert "weight Nc" in (tmp_path / "weights.csv").read_text()
