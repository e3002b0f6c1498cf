"""The page in headless Chromium, against a real server."""

import json
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from stsfinegrain.data.corpus import load_corpus

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    """Open a server's page in a new tab. A script error or an outside request fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 650})
    faults = []

    def open_tab(server):
        page, origin = context.new_page(), server.url.partition("#")[0]
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(server.url)
        wait_until_saved(page)
        return page

    yield open_tab
    context.close()
    assert faults == []


def press(page, *keys):
    """Press each key, and pause before one that would otherwise be half of a double press."""
    for key in keys:
        if getattr(page, "last_key", None) == key.split("+")[-1]:
            page.wait_for_timeout(320)
        page.keyboard.press(key)
        page.last_key = key.split("+")[-1]


def wait_until_saved(page):
    expect(page.locator("#status")).to_have_text("All saved")


def refresh(page):
    """Have the page ask for the marks now, as it does every few seconds."""
    with page.expect_response("**/marks"):
        page.evaluate("dispatchEvent(new Event('focus'))")


def expect_pair(page, number):
    expect(page.locator("#position")).to_contain_text(f"Pair {number} of")


def stop_refreshing(page, server):
    """Keep a tab from learning of a change before its next save, as if it were asleep."""
    state = server.call("GET", "marks")[1]
    page.route("**/marks", lambda route: route.fulfill(json=state))


def test_two_annotators_score_through_a_restart_and_a_model_is_evaluated(
    serve, visit, cli, tmp_path, marks_in
):
    texts = load_corpus("sample").texts[:12]
    ana, bora = tmp_path / "ana.txt", tmp_path / "bora.txt"
    for path in (ana, bora):
        path.write_text("".join(f"{a}\t{b}\n" for a, b in texts), encoding="utf-8")

    server = serve(ana)
    page = visit(server)
    press(page, *"2415s")
    wait_until_saved(page)
    stop_refreshing(page, server)
    server.kill()
    assert marks_in(ana) == "2415?......."

    press(page, "3")
    expect(page.locator("#banner")).to_contain_text("Not saved: pair 6. The server does not answer")
    server = serve(ana, port=server.port)
    wait_until_saved(page)
    page.unroute("**/marks")
    press(page, *"012345")
    wait_until_saved(page)
    page.reload()
    expect(page.locator("#progress")).to_have_text("11 scored · 1 skipped · 0 left")
    assert marks_in(ana) == "2415?3012345"

    page = visit(serve(bora))
    press(page, *"340523s12244")
    wait_until_saved(page)

    merged = tmp_path / "corpus.txt"
    assert cli("corpus", "merge", ana, bora, "--output", merged).status == 0
    gold = [2.5, 4, 0.5, 5, 2, 3, 0, 1, 2, 2.5, 4, 4.5]
    assert load_corpus(merged).scores.tolist() == gold
    options = ["--model", "word-overlap", "--protocol", "full", "--format", "json"]
    run = cli("evaluate", "--corpus", merged, *options)
    assert run.status == 0, run.err
    (result,) = json.loads(run.out)["results"]
    predictions = result["folds"][0]["predictions"]
    assert result["pearson"] == pytest.approx(np.corrcoef(predictions, gold)[0, 1])


def test_keys_and_clicks_move_score_skip_and_erase(serve, visit, pairs_file, marks_in):
    page = visit(serve(path := pairs_file(count=6)))
    expect(page.locator("#text-b")).to_have_text("Снег број 1")
    expect(page.locator(".score").last).to_contain_text("znače isto")
    expect(page.locator(".score").last).to_contain_text("mean the same")

    press(page, "4", "9", "ArrowRight", "s", "4", "1", "ArrowLeft", "Backspace", "End", "0")
    expect(page.locator("#position")).to_have_text("Pair 2 of 6")
    wait_until_saved(page)
    assert marks_in(path) == "4.?4.0"
    states = page.locator(".row").evaluate_all("rows => rows.map(row => row.dataset.state)")
    assert states == ["scored", "unscored", "skipped", "scored", "unscored", "scored"]
    expect(page.locator(".score small")).to_have_text(["1", "0", "0", "0", "2", "0"])

    page.locator(".row").nth(3).click()
    page.locator(".score").nth(2).dblclick()
    press(page, "Space")
    wait_until_saved(page)
    assert marks_in(path) == "4.?2.0"

    press(page, "Home")
    for _ in range(3):  # a held key
        page.keyboard.down("5")
    wait_until_saved(page)
    assert marks_in(path) == "5.?2.0"

    page.reload()
    expect(page.locator("#position")).to_have_text("Pair 2 of 6")


def test_a_score_is_not_shown_as_saved_until_it_is(serve, visit, pairs_file, marks_in):
    page = visit(serve(path := pairs_file()))
    held = []
    page.route("**/marks/1", lambda route: held.append(route))
    with page.expect_request("**/marks/1"):
        press(page, "4")
    expect(page.locator("#status")).to_have_text("Saving…")
    expect(page.locator(".row").first).to_have_attribute("data-state", "pending")
    expect(page.locator("#progress")).to_contain_text("0 scored")

    aside = path.rename(path.with_name("aside.txt"))
    held.pop().continue_()
    page.unroute("**/marks/1")
    expect(page.locator("#banner")).to_contain_text("Not saved: pair 1. Another program")
    expect(page.locator("#status")).to_have_text("Not saved")
    press(page, "2")

    aside.rename(path)
    wait_until_saved(page)
    assert marks_in(path) == "4...."


def test_a_stale_tab_is_told_and_overwrites_nothing(serve, visit, pairs_file, marks_in):
    server = serve(path := pairs_file())
    stale, fresh = visit(server), visit(server)
    stop_refreshing(stale, server)
    press(fresh, "4")
    wait_until_saved(fresh)

    press(stale, "1")
    expect(stale.locator("#banner")).to_contain_text("Not saved: pair 1. Pair 1 was changed")
    stale.unroute("**/marks")
    expect(stale.locator("#mark")).to_have_text("scored 4")
    press(stale, "2")
    assert marks_in(path) == "4...."

    stale.get_by_role("button", name="Change this score").click()
    press(stale, "3")
    wait_until_saved(stale)
    assert marks_in(path) == "3...."


def test_a_tab_left_open_replaces_nothing_though_it_has_refreshed(
    serve, visit, pairs_file, marks_in
):
    server = serve(path := pairs_file(count=8))
    left_open, other = visit(server), visit(server)
    press(other, *"544444")
    wait_until_saved(other)
    refresh(left_open)
    expect(left_open.locator("#mark")).to_have_text("scored 5")

    press(left_open, "0")
    expect(left_open.locator("#banner")).to_contain_text("Not saved: pair 1.")
    press(left_open, "1", "Enter")
    expect_pair(left_open, 7)
    press(left_open, "2")
    wait_until_saved(left_open)
    assert marks_in(path) == "5444442."

    press(left_open, "Home", "0")
    wait_until_saved(left_open)
    press(other, *"zzzzzz")  # the last of which would undo a score that is no longer its own
    expect(other.locator("#banner")).to_contain_text("Not saved: pair 1.")
    assert marks_in(path) == "0.....2."


def test_skipped_pairs_come_round_and_then_the_work_ends(serve, visit, pairs_file, marks_in):
    page = visit(serve(path := pairs_file(count=30)))
    press(page, *"43434s343s", *"43" * 10)
    expect_pair(page, 6)
    press(page, "1")
    expect_pair(page, 10)
    press(page, "s")
    expect(page.locator("#end-title")).to_have_text("Done, except for 1 pair")
    press(page, "n", "2")
    expect(page.locator("#end-title")).to_have_text("All done")

    press(page, "0", "s", "Delete")
    page.reload()
    expect(page.locator("#end-title")).to_have_text("All done")
    expect(page.locator(".score").first).to_be_disabled()
    press(page, "0", "Home", "5", "0")
    wait_until_saved(page)
    assert marks_in(path) == "5343413432" + "43" * 10


def test_undo_goes_back_through_every_kind_of_change(serve, visit, pairs_file, marks_in):
    page = visit(serve(path := pairs_file()))

    def after(*keys):
        press(page, *keys)
        wait_until_saved(page)
        return marks_in(path)

    assert after("4", "1", "Backspace") == "4...."
    expect_pair(page, 2)
    expect(page.locator("#last")).to_have_text("Pair 2: undid “scored 1”")
    assert after("3", "s", "Home", "0", "Home", "ArrowRight", "Backspace") == "0.?.."
    assert after("Backspace", "Control+Shift+Z", "z") == "03?.."
    assert after("Control+z") == "43?.."
    expect_pair(page, 1)
    page.locator("#undo").dblclick()
    assert after() == "43..."
    assert after("Backspace", "Backspace", "Backspace") == "....."
    expect(page.locator("#undo")).to_be_disabled()


@pytest.mark.parametrize(("button", "marks"), [(".score", "0...."), ("#skip", "?....")])
def test_holding_enter_on_a_button_marks_one_pair(
    serve, visit, pairs_file, marks_in, button, marks
):
    page = visit(serve(path := pairs_file()))
    page.locator(button).first.focus()
    for _ in range(4):
        page.keyboard.down("Enter")
    wait_until_saved(page)
    assert marks_in(path) == marks


def send_keys(page, *strokes):
    """Send (type, digit, seconds from now) with those times, however slow the machine is."""
    devtools, now = page.context.new_cdp_session(page), time.time()
    for kind, key, delay in strokes:
        event = {"type": kind, "key": key, "code": f"Digit{key}", "timestamp": now + delay}
        devtools.send("Input.dispatchKeyEvent", event)


@pytest.mark.parametrize(
    "second",
    [
        [("keyUp", "4", 0.05), ("keyDown", "4", 0.15)],
        [("keyDown", "5", 0.15)],
        [("keyUp", "4", -1), ("keyDown", "2", -1)],
    ],
    ids=["pressed twice", "neighbour too", "typed while the page was busy"],
)
def test_a_key_that_was_not_meant_for_the_next_pair_leaves_it_alone(
    serve, visit, pairs_file, marks_in, second
):
    page = visit(serve(path := pairs_file()))
    send_keys(page, ("keyDown", "4", 0), *second)
    wait_until_saved(page)
    assert marks_in(path) == "4...."
    page.wait_for_timeout(320)
    press(page, "4")
    wait_until_saved(page)
    assert marks_in(path) == "44..."


def test_a_button_held_while_the_pair_changes_scores_nothing(serve, visit, pairs_file, marks_in):
    page = visit(serve(path := pairs_file()))
    page.locator(".score").first.hover()
    page.mouse.down()
    press(page, "ArrowRight")
    page.mouse.up()
    page.locator(".score").last.focus()
    page.keyboard.down("Space")
    press(page, "ArrowRight")
    page.keyboard.up("Space")
    wait_until_saved(page)
    assert marks_in(path) == ".5..."


@pytest.mark.parametrize("size", [(1366, 650), (390, 844)], ids=str)
def test_a_double_click_in_the_list_opens_the_pair_that_was_clicked(serve, visit, tmp_path, size):
    (path := tmp_path / "ana.txt").write_text("Led\tGrad\n" + "3\tSneg\tMraz\n" * 60)
    page = visit(serve(path))
    page.set_viewport_size({"width": size[0], "height": size[1]})
    box = page.locator("#list").bounding_box()
    x, y = box["x"] + 60, box["y"] + box["height"] - 10  # where the list scrolls after a click
    row = page.evaluate(
        "([x, y]) => document.elementFromPoint(x, y).closest('.row').dataset.index", [x, y]
    )
    page.mouse.dblclick(x, y)
    expect_pair(page, int(row) + 1)

    page.get_by_label("Next pair").dblclick()
    expect_pair(page, int(row) + 3)


def test_a_double_click_on_a_score_gives_one_score_and_opens_no_scored_pair(
    serve, visit, tmp_path, marks_in
):
    lines = ["Led\tGrad\n", "3\tSneg\tMraz\n", "Rosa\tInje\n"] * 3
    (path := tmp_path / "ana.txt").write_text("".join(lines))
    page = visit(serve(path))
    for size, following in [((1366, 650), 3), ((390, 844), 4), ((844, 390), 6)]:
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.locator(".score").last.dblclick()
        expect_pair(page, following)
    wait_until_saved(page)
    assert marks_in(path) == "53553..3."


@pytest.mark.parametrize("scale", ["0-5", "0-3", "0-9"])
def test_the_texts_and_every_control_fit_any_window(serve, visit, pairs_file, scale):
    page = visit(serve(pairs_file(count=1200), "--scale", scale))
    press(page, "End", "s", "z", "s", "End")  # for the longest labels
    wait_until_saved(page)
    widths = [320, 390, 521, 700, 861, 865, 900, 960, 1024, 1161, 1366]
    for width, height in [(844, 390), (568, 320), (1366, 400), *((w, 650) for w in widths)]:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise(requestAnimationFrame)")
        hidden = page.locator(".heading button, .score, .texts p").evaluate_all(
            """all => all.filter(node => {
              const { left, right, top, bottom } = node.getBoundingClientRect();
              const points = [[left + 8, top + 8], [right - 8, bottom - 8]];
              return points.some(point => !node.contains(document.elementFromPoint(...point)));
            }).map(node => node.textContent)"""
        )
        assert hidden == [], (width, height)
        assert page.locator("#reading").bounding_box()["height"] > 140, (width, height)


def test_without_its_secret_the_page_shows_no_text(serve, browser, pairs_file):
    server, page = serve(pairs_file()), browser.new_page()
    page.goto(server.url.partition("#")[0])
    expect(page.locator("#banner")).to_contain_text("needs its whole link")
    assert "Kiša" not in page.content()
    page.goto(server.url)
    expect(page.locator("#text-a")).to_have_text("Kiša broj 1")
    page.close()


def test_a_restart_with_other_guidelines_takes_no_score_under_the_old(
    serve, visit, pairs_file, marks_in, tmp_path
):
    server = serve(path := pairs_file())
    busy, idle = visit(server), visit(server)
    stop_refreshing(busy, server)
    server.kill()
    (guide := tmp_path / "guide.txt").write_text("1 - Različito\n2 - Isto\n", encoding="utf-8")
    serve(path, "--scale", "1-2", "--guidelines", guide, port=server.port)

    press(busy, "2")
    refresh(idle)
    expect(busy.locator("#banner")).to_contain_text("Not saved: pair 1.")
    busy.unroute("**/marks")
    for page in (busy, idle):
        expect(page.locator("#banner")).to_contain_text("now has another scale")
        expect(page.locator("#scale .meaning")).to_have_text(["Različito", "Isto"])
    assert marks_in(path) == "....."
    press(busy, "Enter", "5", "1")
    wait_until_saved(busy)
    assert marks_in(path) == "1...."


def test_each_pair_opens_at_its_top_above_a_scale_that_stays_put(serve, visit, tmp_path):
    long = "Kiša pada nad gradom. " * 90
    (path := tmp_path / "ana.txt").write_text(f"{long}\tA\n{long}\tB\nLed\tC\n" * 2, "utf-8")
    page = visit(serve(path))

    def scrolled():
        return page.locator("#reading").evaluate("texts => texts.scrollTop")

    for width, height in [(1366, 650), (390, 660)]:
        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator("#legend")).to_be_visible(visible=width == 390)
        for button in page.locator(".score").all():
            expect(button).to_be_in_viewport(ratio=1)
        place = page.locator("#scale").bounding_box()

        expect(page.locator("#more")).to_be_in_viewport()
        press(page, "PageDown")
        assert scrolled() > 100
        press(page, "1")
        assert scrolled() == 0
        press(page, "2")
        expect(page.locator("#more")).to_be_hidden()
        assert page.locator("#scale").bounding_box() == place
        assert page.evaluate("document.documentElement.scrollWidth") == width
        press(page, "3")


def test_each_outside_edit_is_announced_once(serve, visit, pairs_file):
    page = visit(serve(path := pairs_file()))
    for number in (1, 2):
        path.write_bytes(path.read_bytes() + b"\n")
        refresh(page)
        expect(page.locator("#banner")).to_contain_text(f"read again (change {number}, at")
        press(page, "Enter")
        page.reload()
        wait_until_saved(page)
        expect(page.locator("#banner")).to_be_hidden()


def test_an_outside_edit_is_shown_with_the_copy_of_the_scores(serve, visit, pairs_file):
    page = visit(serve(path := pairs_file()))
    press(page, "4", "End")
    wait_until_saved(page)
    path.write_text("Led\tGrad\n")
    refresh(page)

    expect(page.locator("#banner")).to_contain_text("ana.txt.saved-1")
    expect(page.locator("#position")).to_have_text("Pair 1 of 1")
    expect(page.locator("#text-a")).to_have_text("Led")


def test_markup_stays_text_under_a_teams_own_scale(serve, visit, tmp_path, marks_in):
    a, b = "<script>document.title = 'ran'</script>", "<u>kiša</u> &amp; =1+1"
    (path := tmp_path / "ana.txt").write_text(f"{a}\t{b}\n", encoding="utf-8")
    (guide := tmp_path / "guide.txt").write_text("<u>Read twice</u>\n1: <u>no</u>\n3: yes\n")
    page = visit(serve(path, "--scale", "1-3", "--guidelines", guide))

    expect(page.locator(".texts p")).to_have_text([a, b])
    expect(page.locator("#scale .meaning")).to_have_text(["<u>no</u>", "", "yes"])
    expect(page.locator("#notes")).to_have_text("<u>Read twice</u>")
    assert page.locator("body u, body script").count() == 0
    press(page, "2", "0", "4")
    wait_until_saved(page)
    assert marks_in(path) == "2"


def test_a_long_file_draws_only_the_rows_in_view(serve, visit, pairs_file, marks_in):
    page = visit(serve(path := pairs_file(count=20_000)))
    press(page, "g", *"15432", "Enter", "5")
    wait_until_saved(page)

    assert marks_in(path).index("5") == 15_431
    expect(page.locator("[aria-current=true]")).to_contain_text("Kiša broj 15433")
    expect(page.locator("[aria-current=true]")).to_be_in_viewport()
    page.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
    expect(page.locator(".row").last).to_contain_text("Kiša broj 20000")
    assert page.locator(".row").count() < 50
