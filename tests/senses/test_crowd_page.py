"""The crowd page in headless Chromium, against a real server."""

import subprocess
import sys
import time
from functools import partial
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


def wait_until_ready(page):
    """Wait out the moment in which a round that has just come takes no input."""
    expect(page.locator("#work")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def places(page):
    """Return the words in each place that has any."""
    return page.locator(".bin:has(.word)").evaluate_all(
        """bins => Object.fromEntries(bins.map(bin =>
          [bin.dataset.place, [...bin.querySelectorAll(".word")].map(word => word.textContent)]))"""
    )


def swipe(page, start, end):
    """Move a real finger, which the browser may take for scrolling."""
    devtools = page.context.new_cdp_session(page)
    for step in range(9):
        point = {
            "x": start[0] + (end[0] - start[0]) * step / 8,
            "y": start[1] + (end[1] - start[1]) * step / 8,
        }
        kind = "touchMove" if step else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def card(page, text, place="unsorted"):
    return page.locator(f"[data-place='{place}'] .word", has_text=text)


def drag(page, text, place, source="unsorted"):
    card(page, text, source).drag_to(page.locator(f"[data-place='{place}']"))


def type_moves(page, **keys):
    """Sort by the keyboard alone: go down to each word, and press its keys."""
    wait_until_ready(page)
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
    expect(ana.locator("#waiting")).to_have_text("list (noun · round 1) needs 1 more answer")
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
    expect(phone.locator("#submit")).to_be_disabled()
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


def test_two_invitations_make_rounds_of_two(serve, visit, write):
    sets = write("sets", "list.n :: novine")
    server, link = serve(
        "--start",
        sets,
        "--bogus-words",
        write("bogus", BOGUS),
        "--invite",
        "Ana",
        "--invite",
        "Bora",
    )
    for page in visit(link), visit(server.stdout.readline().split()[-1]):
        type_moves(page, novine="n", ananas="t Control+Enter")
    expect(page.locator("#idle-title")).to_have_text("All done")


@pytest.mark.parametrize("by", ["Control+Enter", "click"])
def test_submitting_twice_casts_no_vote_in_the_next_round(begin, serve, visit, state, by):
    words = [f"w{n}" for n in range(11)]
    begin(" ".join(words), workers=1, clusters=[["novine"], ["lišće"]], round=3, sorted_rounds=2)
    page = visit(serve()[1], "Ana")
    for _ in range(11):
        page.keyboard.press("t")
    submit = centre(page.locator("#submit"))
    send = partial(page.mouse.click, *submit) if by == "click" else partial(page.keyboard.press, by)
    send()
    send()
    expect(page.locator("#about")).to_contain_text("round 4")
    send()
    wait_until_ready(page)
    send()
    expect(page.locator("#status")).to_have_text("Last answer saved")
    assert load_job(state).targets["list.n"].phase == "merge"

    page.keyboard.press("0")
    expect(page.locator("#about")).to_contain_text("round 5")
    assert load_job(state).targets["list.n"].clusters == [["novine"], ["lišće"]]


def test_a_round_that_comes_unasked_takes_no_input_under_way(begin, serve, visit):
    begin("novine papir", workers=1, clusters=[["a"], ["b"], ["c"]], merging=True, round=4)
    url = serve()[1]
    slow, quick = visit(url, "Bora"), visit(url, "Ana")
    devtools = slow.context.new_cdp_session(slow)
    slow.evaluate(
        "new MutationObserver(() => window.shownAt = Date.now()).observe(about, {childList: true})"
    )
    slow.keyboard.down("ArrowDown")
    slow.locator("#new").hover()
    slow.mouse.down()
    quick.get_by_role("button", name="Nothing to merge").click()

    expect(slow.locator("#about")).to_contain_text("round 5")
    shown_at = slow.evaluate("window.shownAt")
    wait_until_ready(slow)
    first = slow.locator(".selected").inner_text()
    slow.mouse.up()
    slow.keyboard.down("ArrowDown")
    key = {"type": "keyDown", "key": "t", "code": "KeyT", "timestamp": shown_at / 1000 + 0.3}
    devtools.send("Input.dispatchKeyEvent", key)
    assert list(places(slow)) == ["unsorted"]
    assert slow.locator(".selected").inner_text() == first

    slow.keyboard.press("t")
    assert places(slow)["trash"] == [first]


def test_a_double_click_or_tap_on_a_bin_moves_one_word(begin, serve, visit):
    begin("novine papir tabak", clusters=[["časopis"]])
    page = visit(serve()[1], "Ana", size=(390, 660), has_touch=True)
    page.locator("[data-place='1'] .label").dblclick()
    assert len(places(page)["1"]) == 1

    x, y = centre(page.locator("#trash .label"))
    devtools, now = page.context.new_cdp_session(page), time.time()
    for n, points in enumerate([[{"x": x, "y": y}], []] * 2):
        touch = {"type": "touchStart" if points else "touchEnd", "touchPoints": points}
        devtools.send("Input.dispatchTouchEvent", touch | {"timestamp": now + n * 0.06})
    page.locator("#new").click()
    assert {place: len(words) for place, words in places(page).items()} == {
        "unsorted": 1,
        "1": 1,
        "2": 1,
        "trash": 1,
    }


def test_a_finger_drags_clusters_and_scrolls_their_list(begin, serve, visit):
    clusters = [[f"značenje_broj_{n}", "primer"] for n in range(12)]
    begin("papir", clusters=clusters, merging=True, round=4)
    page = visit(serve()[1], "Ana", size=(390, 660), has_touch=True, is_mobile=True)
    swipe(page, centre(card(page, "broj 2")), centre(page.locator("#new")))
    expect(card(page, "broj 2", 1)).to_be_visible()
    swipe(page, centre(card(page, "broj 0")), centre(page.locator("[data-place='1']")))
    expect(card(page, "broj", 1)).to_have_count(2)

    box = page.locator("#unsorted").bounding_box()
    x = box["x"] + box["width"] - 20
    swipe(page, (x, box["y"] + box["height"] - 10), (x, box["y"]))
    page.wait_for_function("() => document.getElementById('unsorted').scrollTop > 50")


def test_keys_act_on_the_word_that_tab_has_reached(begin, serve, visit):
    begin("novine papir tabak", clusters=[["časopis"]])
    page = visit(serve()[1], "Ana")
    words = places(page)["unsorted"]
    for key in ["Tab", "Tab", "Tab", "Tab", "t", "Tab", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    assert places(page) == {"unsorted": [words[0], words[3]], "1": [words[1]], "trash": [words[2]]}


def test_a_draft_belongs_to_one_worker_in_one_job(begin, serve, visit, state):
    def opened_as(name):
        page.goto(url.replace("#", f"?worker={name}#"))
        wait_until_ready(page)
        return page.locator("#target").inner_text(), list(places(page))

    def start_job():
        job = Job([BOGUS], workers=1)
        job.add_targets({"list.n": ["novine"], "kosa.n": ["vlasi"]})
        save_job(job, state)

    start_job()
    url = serve()[1]
    page = visit(url, "Bora")
    assert opened_as("Ana Ilić") == ("kosa", ["unsorted"])
    page.keyboard.press("t")
    assert opened_as("Bora") == ("list", ["unsorted"])
    assert opened_as("Cveta")[1] == ["unsorted"]
    assert opened_as(" ana  ILIĆ") == ("kosa", ["unsorted", "trash"])

    start_job()
    assert opened_as("Ana Ilić")[1] == ["unsorted"]


@pytest.mark.parametrize("merging", [False, True])
def test_every_control_fits_any_window(begin, serve, visit, merging):
    begin("novine papir tabak", clusters=[["časopis"], ["lišće"]], merging=merging)
    page = visit(serve()[1], "Ana")
    page.keyboard.press("n")
    for width, height in [(844, 390), (568, 320), (320, 568), (390, 660), (865, 600), (960, 600)]:
        page.set_viewport_size({"width": width, "height": height})
        for part in page.locator("#new, #trash, footer button, #merge-nothing, .selected").all():
            if part.is_visible():
                expect(part).to_be_in_viewport(ratio=0.99, timeout=5000)
        assert page.locator("#bins").bounding_box()["height"] > 60
