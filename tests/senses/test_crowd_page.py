"""The crowd page in headless Chromium, against a real server."""

import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from stsfinegrain.senses.crowd.files import load_job, save_job
from stsfinegrain.senses.crowd.job import Job
from stsfinegrain.senses.crowd.votes import Answer

BOGUS = "ananas"

expect.set_options(timeout=30_000)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "job.json"


@pytest.fixture
def begin(state):
    """Save a job of one target, with any of its progress: `begin("a b", clusters=[["c"]])`."""

    def begin(words, workers=2, **progress):
        job = Job([BOGUS], workers=workers)
        job.add_targets({"list.n": words.split()})
        for name, value in progress.items():
            setattr(job.targets["list.n"], name, value)
        save_job(job, state)

    return begin


@pytest.fixture
def serve(state):
    """Start a server, and return its process and the first address that it prints."""
    processes = []

    def start(*options, port=0):
        arguments = ["senses", "crowd", state, "--serve", "--no-browser", "--port", port, *options]
        command = [sys.executable, "-m", "stsfinegrain", *map(str, arguments)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8"))
        return processes[-1], processes[-1].stdout.readline().split()[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def visit(browser):
    """Open an address in a browser of its own. A script error fails the test."""
    pages, faults = [], []

    def open_page(url, name=None, size=(1366, 650), **options):
        viewport = dict(zip(("width", "height"), size, strict=True))
        pages.append(page := browser.new_page(viewport=viewport, **options))
        page.on("pageerror", faults.append)
        page.goto(url)
        if name:
            page.get_by_label("Give your name").fill(name)
            page.keyboard.press("Enter")
            expect(page.locator("#work")).to_be_visible()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def card(page, text, place="unsorted"):
    return page.locator(f"[data-place='{place}'] .word", has_text=text)


def drag(page, text, place, source="unsorted"):
    card(page, text, source).drag_to(page.locator(f"[data-place='{place}']"))


def type_moves(page, **keys):
    """Sort by the keyboard alone: go down to each word, and press its keys."""
    for word, sequence in keys.items():
        for _ in range(page.locator(".card").count()):
            if word in page.locator(".selected .word").inner_text():
                break
            page.keyboard.press("ArrowDown")
        for key in sequence.split():
            page.keyboard.press(key)


def test_one_worker_drags_another_types_and_their_round_closes(begin, serve, visit, state):
    begin("novine papir tabak lisni_pupoljak", clusters=[["časopis"], ["lišće"]])
    server, url = serve("--output", gold := state.with_name("gold"))
    assert urlsplit(url).hostname == "127.0.0.1"
    ana, bora = visit(url, "Ana"), visit(url, "Bora")
    expect(ana.locator(".agreed")).to_have_text(["časopis", "lišće"])
    markup = ana.locator(".card:not(.selected)").evaluate_all(
        "all => all.map(card => card.outerHTML.replaceAll(card.firstElementChild.innerText, ''))"
    )
    assert len(set(markup)) == 1, "no card may stand out"

    drag(ana, "novine", 1)
    drag(ana, "lisni pupoljak", "trash")
    drag(ana, "lisni pupoljak", 2, source="trash")
    drag(ana, "papir", "new")
    drag(ana, "tabak", 3)
    ana.get_by_label("Copy papir").click()
    drag(ana, "papir", 1)
    ana.keyboard.down("Control")
    drag(ana, "tabak", 2, source=3)
    ana.keyboard.up("Control")
    drag(ana, "tabak", "trash", source=2)  # only the spare copy goes
    expect(ana.locator("#submit")).to_be_disabled()
    drag(ana, BOGUS, "trash")
    ana.locator("#submit").click()
    expect(ana.locator("#idle-title")).to_have_text("Waiting for the others")
    existing = {"1": ["novine", "papir"], "2": ["lisni_pupoljak"]}
    (answer,) = load_job(state).targets["list.n"].accepted
    answer.existing["1"].sort()
    answer.new[0].sort()
    assert answer == Answer("Ana", "list.n", 1, existing, [["papir", "tabak"]], [BOGUS])

    type_moves(bora, novine="t z 1", tabak="n", papir="c 1")
    type_moves(bora, ananas="Delete", lisni="ArrowRight ArrowRight Enter")
    bora.keyboard.press("Control+Enter")  # too early
    type_moves(bora, papir="3 Control+Enter")
    for page in (bora, ana):
        expect(page.locator("#idle-title")).to_have_text("All done")

    server.terminate()
    assert server.wait(30) == 0
    clusters = ["časopis novine papir", "lišće lisni_pupoljak", "papir tabak"]
    assert gold.read_text("utf-8").splitlines() == [f"list.n :: {words}" for words in clusters]


def test_a_merge_round_on_a_phone_and_a_worker_who_is_too_slow(begin, serve, visit, state):
    clusters = [["novine"], ["<u>lišće</u>"], ["časopis", "magazin"]]
    begin("papir", workers=1, clusters=clusters, merging=True, round=4, sorted_rounds=3)
    _, url = serve()
    slow, phone = visit(url, "Bora"), visit(url, "Ana", size=(390, 660), has_touch=True)
    expect(phone.locator(".word")).to_have_text(["novine", "<u>lišće</u>", "časopis, magazin"])
    expect(phone.locator("#submit")).to_contain_text("Nothing to merge")
    expect(phone.locator("#trash")).to_be_hidden()

    phone.locator("#new").tap()
    card(phone, "časopis").tap()
    phone.locator("[data-place='1'] .label").tap()
    phone.locator("#submit").tap()
    for page in (phone, slow):
        expect(page.locator(".agreed")).to_have_text(["magazin, novine, časopis", "<u>lišće</u>"])
    expect(slow.locator("#banner")).to_contain_text("finished by others")
    expect(phone.locator("#banner")).to_be_hidden()
    for part in ("#unsorted", "#new", "#trash", "#submit"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=1)


def test_an_invited_workers_answers_outlive_a_reload_and_a_kill(begin, serve, visit, state):
    begin("novine papir", workers=3)
    options = ["--host", "127.0.0.1", "--invite", "Ana", "--invite", "Bora", "--invite", "Cveta"]
    server, link = serve(*options)
    bora = visit(server.stdout.readline().split()[-1])
    stranger = visit(link.partition("#")[0])
    expect(stranger.locator("#banner")).to_contain_text("needs its whole link")
    expect(stranger.locator(".word")).to_have_count(0)

    ana = visit(link)
    expect(ana.locator("#worker")).to_have_text("Ana")
    type_moves(ana, novine="n", papir="n")
    ana.reload()
    expect(card(ana, "papir", 2)).to_be_visible()
    type_moves(bora, novine="n", papir="1", ananas="t Control+Enter")
    expect(bora.locator("#status")).to_have_text("Last answer saved")
    server.kill()
    server.wait()

    type_moves(ana, ananas="t Control+Enter")
    expect(ana.locator("#banner")).to_contain_text("Your answer is not saved yet")
    assert serve(*options, port=urlsplit(link).port)[1] == link
    expect(ana.locator("#status")).to_have_text("Last answer saved")
    answers = load_job(state).targets["list.n"].accepted
    assert [(answer.worker, len(answer.new)) for answer in answers] == [("Bora", 1), ("Ana", 2)]
