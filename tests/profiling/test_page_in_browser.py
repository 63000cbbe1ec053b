"""The page in Chromium, used as a reader would."""

import re
import shutil

import pytest
from made_up_runs import HOSTILE, graph, launch, node, pipeline, race, run_of

from foothill.profiling.page import document
from foothill.profiling.records import Kind

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LANES = {"MTE2": 40, "V": 66, "MTE3": 92}  # of the first core, in pixels from the canvas's top
PLOT_LEFT = 124
RED = {"light": [0xD1, 0x24, 0x2F], "dark": [0xFF, 0x7B, 0x78]}
COUNT_PIXELS = """(canvas, colour) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) count += colour.every((value, channel) => data[at + channel] === value);
  return count;
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture
def tab():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser:
        yield browser.new_page(viewport={"width": 1100, "height": 900}, offline=True)


def test_a_reader_follows_a_race_into_a_million_instructions(tab, tmp_path):
    tiles, cores, racing_tile = 42_000, 8, 30_000
    load = racing_tile * cores * 3
    large = launch(pipeline(tiles, cores, races=[(load, load + 1)]))
    small = launch(pipeline(text=HOSTILE), at=60, text=HOSTILE)
    loop = graph([node("First"), node("while", Kind.WHILE, graph([node(HOSTILE), node("Last")]))])
    path = tmp_path / "page.html"
    path.write_text(document.render(run_of(large, small, loop), [race(text=HOSTILE)]), encoding="utf-8")

    problems, requests = [], []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(path.as_uri())
    canvas = tab.locator("[aria-busy=false] canvas")

    def settle():
        tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def point(pipe, share):
        settle()
        box = canvas.bounding_box()
        spot = box["x"] + PLOT_LEFT + share * (box["width"] - PLOT_LEFT), box["y"] + LANES[pipe]
        tab.mouse.move(*spot)
        return spot

    def tip(pipe, share):
        point(pipe, share)
        return tab.locator("#tooltip:visible").inner_text()

    def start(share):
        value, unit = re.search(r"from ([\d.]+) (.s)", tip("V", share)).groups()
        return float(value) * {"ms": 1000, "µs": 1}[unit]

    canvas.scroll_into_view_if_needed()
    assert start(0.5) == pytest.approx(tiles / 2, rel=0.01)

    tab.get_by_text("Show on the timeline").click()
    computing = tip("V", 0.58)
    for part in ("V of vector 0", "kernel.asc:2", "Compute(x);", "1 µs, from 30.001", "960,032 bytes"):
        assert part in computing
    assert "Waited for Load on MTE2, kernel.asc:1" in computing
    assert "Races with Load on MTE2" in computing
    assert "Races with Compute on V" in tip("MTE2", 0.42)
    assert canvas.evaluate(COUNT_PIXELS, RED["light"]) > 1000

    tab.mouse.move(*point("V", 0.58))
    tab.mouse.down()
    point("V", 0.08)  # three of the six microseconds in view
    tab.mouse.up()
    assert start(0.58) == pytest.approx(racing_tile + 4)
    tab.keyboard.press("0")
    assert start(0.75) == pytest.approx(0.75 * tiles, rel=0.01)
    tab.mouse.wheel(0, -1000)
    assert start(0.05) == pytest.approx(0.75 * tiles, rel=0.02)

    tab.locator("#theme").click()
    tab.get_by_text("Go to the race").click()
    settle()
    assert canvas.evaluate(COUNT_PIXELS, RED["dark"]) > 1000

    tab.locator(".kernel-list tr").last.click()
    tab.locator(".launch h3", has_text="核函数").wait_for()
    canvas.scroll_into_view_if_needed()
    assert HOSTILE[:-1] in tip("MTE3", 0.5)
    assert tab.locator("img").count() == 0
    assert tab.locator(".graph path").count() == 2

    tab.set_viewport_size({"width": 360, "height": 700})
    tab.mouse.move(0, 0)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert (problems, requests) == ([], [path.as_uri()])
