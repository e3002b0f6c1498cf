"""The main path in Firefox, through its built-in Marionette server, which needs no driver."""

import os

import pytest


@pytest.fixture
def firefox(program, tmp_path):
    path = program("firefox-esr", "firefox")
    if os.environ.get("CI") != "true":
        pytest.importorskip("marionette_driver", reason="needs the dev extra")
    from marionette_driver.marionette import Marionette

    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=path, headless=True, port=0, gecko_log=log, workspace=str(tmp_path))
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


def test_scoring_skipping_undoing_and_a_refusal(firefox, serve, pairs_file, marks_in):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys

    def find(selector):
        return firefox.find_element("css selector", selector)

    def expect(selector, text):
        Wait(firefox, timeout=30).until(lambda _: text in find(selector).text, message=text)

    def press(*keys):
        for key in keys:
            firefox.actions.sequence("key", "keyboard").send_keys([key]).perform()

    server = serve(path := pairs_file())
    firefox.set_window_rect(width=1366, height=740)
    firefox.navigate(server.url)
    expect("#text-b", "Снег број 1")
    five = find(".score[data-mark='5']")
    assert five.rect["y"] + five.rect["height"] <= firefox.execute_script("return innerHeight")

    press("4", "s", "1", Keys.BACK_SPACE, "2")
    five.send_keys(" ")  # once, though Firefox clicks on the key's release
    expect("#progress", "3 scored · 1 skipped")
    assert marks_in(path) == "4?25."

    document = server.call("GET", "marks")[1]["document"]
    server.call("PUT", "marks/5", {"document": document, "previous": "", "mark": "3"})
    press("0")
    expect("#banner", "Not saved: pair 5.")
    press(Keys.ENTER)
    expect("#position", "Pair 2 of 5")
    press("1", "0")
    expect("#end-title", "All done")
    firefox.refresh()
    expect("#end-title", "All done")
    assert marks_in(path) == "41253"
