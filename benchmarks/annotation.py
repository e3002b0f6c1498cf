"""How quick the annotation page stays on a long file: python benchmarks/annotation.py

Needs the `dev` extra and Chromium. Exits with 1 if 20,000 pairs are slow.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.io.rendering import PrintedTable

SIZES = (200, 2_000, 20_000)
KEY_PRESSES = 40
SLOWEST_DRAW_MS = 50
SLOWEST_SAVE_MS = 500

# Timed inside the page, which leaves out the time that Playwright takes to reach it.
PRESS_A_KEY = """async (key) => {
  const status = document.getElementById("status");
  const start = performance.now();
  for (const type of ["keydown", "keyup"]) {
    document.body.dispatchEvent(new KeyboardEvent(type, { key, bubbles: true }));
  }
  document.body.offsetHeight;
  const drawn = performance.now();
  await new Promise((done) => {
    const watcher = new MutationObserver(() => {
      if (status.dataset.state !== "saved") return;
      watcher.disconnect();
      done();
    });
    watcher.observe(status, { attributes: true });
  });
  return [drawn - start, performance.now() - start];
}"""


def write_pairs(path: Path, size: int) -> None:
    """Double the sample's texts, which makes them as long as those of STS.news.sr."""
    texts = enumerate(islice(cycle(load_corpus("sample").texts), size))
    path.write_text("".join(f"{a} {b}\t{b} {a} {n}\n" for n, (a, b) in texts), encoding="utf-8")


def measure(browser: Browser, path: Path) -> list[float]:
    """Return milliseconds to start the server, to open the page, to draw a key and to save it."""
    command = [sys.executable, "-m", "stsfinegrain", "annotate", path, "--no-browser", "--port=0"]
    page = browser.new_page()
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            started = time.perf_counter()
            page.goto(address)
            page.wait_for_selector("#status[data-state=saved]")
            opened = time.perf_counter()
            keys = islice(cycle("34"), KEY_PRESSES)  # one key twice in a row would count once
            draws, saves = zip(*(page.evaluate(PRESS_A_KEY, key) for key in keys), strict=True)
        finally:
            page.close()
            server.terminate()
    lines = path.read_text(encoding="utf-8").splitlines()
    assert sum(line.startswith(("3\t", "4\t")) for line in lines) == KEY_PRESSES
    waits = [1000 * (started - start), 1000 * (opened - started)]
    return [*waits, statistics.median(draws), statistics.median(saves)]


def main() -> bool:
    rows = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size in SIZES:
            write_pairs(path := Path(folder, f"{size}.txt"), size)
            rows.append([size, path.stat().st_size / 1e6, *measure(browser, path)])
    columns = ["pairs", "MB", "start, ms", "open, ms", "key to next pair, ms", "key to saved, ms"]
    print(PrintedTable(columns, rows, notes=[f"Keys: the median of {KEY_PRESSES}."], digits=1))
    *_, draw, save = rows[-1]
    return draw <= SLOWEST_DRAW_MS and save <= SLOWEST_SAVE_MS


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
