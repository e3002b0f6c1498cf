"""report.html, in a browser."""

from dataclasses import replace

import numpy as np
import pytest

from stsfinegrain import load_corpus, run_benchmark, run_experiment, train
from stsfinegrain.experiments.benchmark import BenchmarkResults, SearchTask
from stsfinegrain.normalizers.taggers import MULTEXT_EAST


@pytest.fixture(scope="module")
def run(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "upside-down").write_text("\n".join(map(str, -load_corpus(small_corpus).scores)))
    results = run_experiment(
        ["word-overlap", "post-stss"],
        small_corpus,
        predictions=folder / "upside-down",
        preprocessors=["none", "snowball"],
        folds=2,
    )
    results.write(folder)
    return results, (folder / "report.html").as_uri()


@pytest.fixture
def page(browser, run):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(run[1])
    yield page
    page.close()


def test_the_best_comes_first_and_the_others_are_tested_against_it(page, run):
    values = sorted((result.value for result in run[0]), reverse=True)
    cells = page.locator("table").first.locator("td:nth-child(3)")
    assert [float(text.strip(" *!")) for text in cells.all_inner_texts()] == pytest.approx(
        values, abs=1e-4
    )
    assert cells.locator("b").all_inner_texts() == [f"{values[0]:.4f}"]
    assert cells.last.inner_text().endswith("*!")
    assert f"{values[-1] - values[0]:+.3f}, p = " in page.text_content("#differences")


def test_the_string_weight_and_the_classes_are_explained(page, run):
    best = max((r for r in run[0] if r.model == "post-stss"), key=lambda result: result.value)
    learned = page.locator(".learned").first.inner_text()
    assert "string weight" in learned
    assert f"{best.folds[0].params['string_weight']:g} in" in learned
    codes = page.locator(".legend").first.locator("b").all_inner_texts()
    assert sorted(codes) == sorted(MULTEXT_EAST.classes)


def test_a_negative_r_is_drawn_falling(page):
    dots = page.locator(".points").last.locator("circle")
    x, y = np.array(
        dots.evaluate_all("all => all.map(c => [c.cx, c.cy].map(v => v.baseVal.value))")
    ).T
    assert np.corrcoef(x, y)[0, 1] > 0.99  # on a screen, y grows downwards
    assert "prediction -" in (worst := page.locator("details").last.text_content())
    assert "rescaled" in worst


def test_each_link_has_its_own_name_and_section(page):
    links = page.locator("nav a").all()
    assert len({link.inner_text() for link in links}) == 5
    for link in links:
        assert page.inner_text(link.get_attribute("href")).startswith(link.inner_text())


def test_a_phone_shows_the_worst_pairs_at_full_width(page):
    page.locator("summary").last.click()
    assert page.locator(".worst div p").last.bounding_box()["width"] > 340
    assert page.evaluate("document.documentElement.scrollWidth") == 390


class Lengths:
    def encode(self, texts):
        return [[len(text), 50] for text in texts]


@pytest.fixture(scope="module")
def benchmark(small_corpus):
    corpus = load_corpus(small_corpus)
    labelled = [(*pair, int(y > 2.5)) for pair, y in zip(corpus.texts, corpus.scores, strict=True)]
    tasks = [
        replace(corpus, name="<i>own"),
        labelled,
        "contrasts",
        SearchTask.of(corpus, 4.5, "search.clss", True),
    ]
    seen = train("ensemble", corpus, folds=0)
    fair = replace(seen, corpus_fingerprint="another", slope=0.2, intercept=3.9)
    scorers = {"fair": fair, "seen": seen}
    return run_benchmark(scorers, ["word-overlap"], tasks=tasks[:3]) + run_benchmark(
        (), Lengths(), tasks=[tasks[0], tasks[3]]
    )


def opened(browser, results, folder, width=1280, **options):
    BenchmarkResults(results, **options).write(folder)
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((folder / "report.html").as_uri())
    return page


def test_the_benchmark_has_a_plot_for_each_task(browser, benchmark, tmp_path):
    page = opened(browser, benchmark, tmp_path)
    captions = page.locator("#figures figcaption").all_inner_texts()
    assert [c.split(": ")[1] for c in captions] == [
        "Pearson r",
        "accuracy",
        *["top-1 accuracy"] * 2,
    ]
    assert page.locator("#figures .range").count() == sum(not r.undefined for r in benchmark)
    assert "wrong answer" in page.locator(".panel").nth(2).text_content()


@pytest.mark.parametrize("baseline", [None, "seen"])
def test_it_opens_with_who_leads_on_which_text(baseline, browser, benchmark, tmp_path):
    page = opened(browser, benchmark, tmp_path, baseline=baseline)
    found = dict(
        zip(*(page.locator(f"#leaders {t}").all_inner_texts() for t in ("dt", "dd")), strict=True)
    )
    assert found["<i>own"].startswith(f"fair, with r {benchmark[0].value:.3f}, is clearly ahead.")
    assert "seen" not in found["<i>own"]
    assert "Nearest to the scale of 0 to 5: fair" in found["<i>own"]
    assert found["Near copies\ncontrasts (model-written)"] == "No system is clearly above chance."
    assert "(sts.news.sr)" in found["Not run"]
    assert "search.clss" not in found["Not run"]


def test_its_table_says_what_each_task_is_and_marks_what_is_poor(browser, benchmark, tmp_path):
    page = opened(browser, benchmark, tmp_path)

    def cells(heading, at=0):
        row = page.locator("#board tbody tr", has=page.locator("th", has_text=heading)).nth(at)
        return [text.split("\n")[0] for text in row.locator("td").all_inner_texts()]

    assert "400 questions. A paraphrase against" in page.locator(".task").nth(2).inner_text()
    assert [cell[-1] for cell in cells("RMSE")[:2]] == ["!", "†"]
    assert ["!" in cell for cell in cells("top-1")[:3]] == [
        r.value <= 0.5 for r in benchmark[6:9]
    ], cells("top-1")
    assert cells("top-1")[3] == cells("top-1", -1)[0] == "not run"
    assert not [b for b in page.locator("#board td:has(b)").all_inner_texts() if "!" in b]
    assert "At or below chance" in page.inner_text("body")


@pytest.mark.parametrize(("width", "copies"), [(1280, 1), (1280, 4), (800, 3), (360, 2)])
def test_its_table_fits_the_screen(width, copies, browser, benchmark, tmp_path):
    names = [f"_{'long' * 4 * number}" for number in range(copies)]
    results = [replace(r, model=r.model + name) for r in benchmark[:4] for name in names]
    page = opened(browser, results, tmp_path, width)
    overflowing = """all => all.filter(
        e => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth
    ).length"""
    assert page.locator("html, #board td, #board th, #leaders *").evaluate_all(overflowing) == 0
    assert page.locator("#board thead").is_visible() == (copies == 1)
