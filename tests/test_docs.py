"""The docs' examples run, their shown output is true, and their links lead somewhere."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import stsfinegrain
import stsfinegrain.senses

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SCORE = re.compile(r"\b[0-4]\.\d\d\b")


def run_examples(page):
    """Run a page's Python and its `$` commands in order, in the current folder."""
    names = {"__name__": "example"}
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, names)
            continue
        for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            printed = subprocess.check_output(command, shell=True, encoding="utf-8")
            assert not shown or is_shown(printed, shown), f"{command} printed:\n{printed}"


def is_shown(printed, shown):
    """Scores of two decimals may differ a little, since processors round 8-bit sums differently."""
    scores = [list(map(float, SCORE.findall(text))) for text in (printed, shown)]
    rest = [SCORE.sub("#", text).split() for text in (printed, shown)]
    return rest[0] == rest[1] and scores[0] == pytest.approx(scores[1], abs=0.05)


def has_examples(page):
    return EXAMPLE.search(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_as_shown(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    environment.pop("STSFINEGRAIN_DATA", None)
    # In a process of its own, since a page may register models.
    command = [sys.executable, __file__, page]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_docs_show_every_public_name():
    docs = " ".join(page.read_text("utf-8") for page in PAGES)
    shown = re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", docs, re.DOTALL)))
    assert {*stsfinegrain.__all__, *stsfinegrain.senses.__all__} - set(shown) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_are_what_the_stored_results_and_the_help_give(page):
    written = runpy.run_path(ROOT / "benchmarks" / "write_docs.py")["written"](page)
    assert without_layout(written) == without_layout(page.read_text(encoding="utf-8"))


def without_layout(text):
    """Each version of click has its own way to wrap lines, and to show defaults and ranges."""
    return "".join(re.sub(r"\[[^]]*\]+(?!\()", "", text).split())


if __name__ == "__main__":
    run_examples(Path(sys.argv[1]))
