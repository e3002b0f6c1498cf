"""Two Chromium windows on a virtual screen, with the system's own focus, keys and clicks."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

WIDTH, HEIGHT = 900, 780
SCREEN_POSITION = """button => {
  const { x, y, width, height } = button.getBoundingClientRect();
  return [screenX + x + width / 2, screenY + outerHeight - innerHeight + y + height / 2];
}"""

expect.set_options(timeout=30_000)


@pytest.fixture
def screen(program):
    """The environment of a program on a new virtual screen."""
    size = f"{2 * WIDTH}x{HEIGHT}x24"
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", size]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        yield os.environ | {"DISPLAY": f":{xvfb.stdout.readline().strip()}"}
        xvfb.terminate()


@pytest.fixture
def xdotool(program, screen):
    path = program("xdotool")
    return lambda *words: subprocess.check_output(
        [path, *map(str, words)], env=screen, text=True, timeout=60
    ).strip()


@pytest.fixture
def open_window(browser, program, screen, xdotool):
    """Open a page in the screen's left or right half, and return it with its window's id."""
    chromium = browser.browser_type.launch(
        executable_path=program("chromium"), headless=False, env=screen
    )

    def open_at(url, half):
        page = chromium.new_context(no_viewport=True).new_page()
        page.set_content(f"<title>half {half}</title>")
        window = xdotool("search", "--sync", "--name", f"half {half}")
        xdotool("windowmove", window, half * WIDTH, 0, "windowsize", window, WIDTH, HEIGHT)
        page.goto(url)
        expect(page.locator("#status")).to_have_text("All saved")
        # Playwright makes every page believe that it has the focus, until that is switched off.
        devtools = page.context.new_cdp_session(page)
        for enabled in (True, False):
            devtools.send("Emulation.setFocusEmulationEnabled", {"enabled": enabled})
        return page, window

    yield open_at
    chromium.close()


def test_the_click_that_focuses_a_stale_window_replaces_no_score(
    serve, open_window, xdotool, pairs_file, marks_in
):
    server = serve(path := pairs_file())
    (left, left_id), (right, right_id) = (open_window(server.url, half) for half in (0, 1))

    def focus(window, page, other):
        xdotool("windowfocus", "--sync", window)
        page.wait_for_function("() => document.hasFocus()")
        other.wait_for_function("() => !document.hasFocus()")

    focus(left_id, left, right)
    xdotool("key", "5")
    expect(left.locator("#progress")).to_contain_text("1 scored")

    # The window gets the focus as the button goes down, and has the new marks before it comes up.
    x, y = right.locator(".score").first.evaluate(SCREEN_POSITION)
    xdotool("mousemove", round(x), round(y), "mousedown", 1)
    focus(right_id, right, left)
    expect(right.locator("#mark")).to_have_text("scored 5")
    xdotool("mouseup", 1)
    expect(right.locator("#banner")).to_contain_text("Not saved: pair 1.")
    assert marks_in(path) == "5...."

    xdotool("key", "Return")
    expect(right.locator("#position")).to_have_text("Pair 2 of 5")
    xdotool("key", "3")
    expect(right.locator("#progress")).to_contain_text("2 scored")
    focus(left_id, left, right)
    expect(left.locator("#mark")).to_have_text("scored 3")
    xdotool("key", "1")
    expect(left.locator("#banner")).to_contain_text("Not saved: pair 2.")
    assert marks_in(path) == "53..."
