"""The page of `--html` for a launch of a million instructions, in Chromium without a GPU."""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import FOOTHILL_RUN
from benchmarks.measuring import HOME, Row, WrongResult, duration, figure

_PROGRAM = ("-DTILES=166667", "-DTILE=64", HOME.parent / "examples/ping_pong.asc")  # 2 cores, 3 instructions a tile
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Zooms all the way in and out again. Reading a pixel back makes the canvas finish its drawing.
_TIME_FRAMES = """async (canvas) => {
  const times = [];
  for (const key of "w".repeat(30) + "s".repeat(30)) {
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const frameStart = await new Promise(requestAnimationFrame);
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
    times.push((performance.now() - frameStart) / 1000);
  }
  return times;
}"""


def page() -> Iterator[Row]:
    work = "The page of a million instructions"
    if not (chromium := shutil.which("chromium")):
        yield Row(work, "chromium is not installed", "", None)
        return
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "page.html")
        _time_run()  # to compile
        ours, plain = (statistics.median(_time_run(*each) for _ in range(3)) for each in (("--html", path), ()))
        yield Row(f"{work}: the run", duration(ours), f"without `--html`: {duration(plain)}", ours / plain)
        yield Row("Its size", f"{figure(path.stat().st_size / 1e6)} MB", "", None)

        with playwright.chromium.launch(executable_path=chromium, args=_FLAGS) as browser:
            tab = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
            start = time.perf_counter()
            tab.goto(path.as_uri())
            canvas = tab.locator("[aria-busy=false] canvas")
            canvas.wait_for()
            loading = time.perf_counter() - start
            if "1,000,002 instructions" not in tab.inner_text(".toolbar"):
                raise WrongResult("the page does not hold the million instructions")
            frames = canvas.evaluate(_TIME_FRAMES)
    yield Row("Loading it, until the timeline is drawn", duration(loading), "", None)
    yield Row("A frame while zooming", duration(statistics.median(frames)), f"the worst: {duration(max(frames))}", None)


def _time_run(*options: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([*FOOTHILL_RUN, *options, *_PROGRAM], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start
