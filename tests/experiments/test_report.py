"""report.html, in a browser."""

import numpy as np
import pytest

from stsfinegrain import load_corpus, run_benchmark, run_experiment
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
    assert [float(text.strip(" *")) for text in cells.all_inner_texts()] == pytest.approx(
        values, abs=1e-4
    )
    assert cells.locator("b").all_inner_texts() == [f"{values[0]:.4f}"]
    assert cells.last.inner_text().endswith("*")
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


def test_the_benchmark_has_a_plot_for_each_task(browser, small_corpus, tmp_path):
    rows = zip((corpus := load_corpus(small_corpus)).scores > 2.5, corpus.texts, strict=True)
    (path := tmp_path / "c").write_text(
        "".join(f"{int(y)}\t{a}\t{b}\n" for y, (a, b) in rows), "utf-8"
    )
    run_benchmark(models=["joint", "word-overlap"], tasks=[corpus, path, "contrasts"]).write(
        tmp_path
    )
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    captions = page.locator("#figures figcaption").all_inner_texts()
    assert [c.split(": ")[1] for c in captions] == ["Pearson r", "accuracy", "top-1 accuracy"]
    assert page.locator("#figures .range").count() == 6
    assert "wrong answer" in page.locator("details").last.text_content()
