"""What the page holds, read without a browser."""

import base64
import hashlib
import json
import re
import zlib
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from made_up_runs import HOSTILE, graph, launch, line, node, pipeline, race, run_of
from support import ROOT

from foothill.findings import rules
from foothill.findings.finding import Label, Suppression
from foothill.findings.location import in_source
from foothill.profiling.estimate import Buffer
from foothill.profiling.page import document
from foothill.profiling.records import Kind, Place


class Page(HTMLParser):
    def __init__(self, *records, findings=(), command="program", html=None):
        super().__init__()
        self.elements, self.scripts, self._words, self._tag = [], [], [], None
        self.html = html or document.render(run_of(*records, command=command), findings).encode().decode()
        self.feed(self.html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.elements.append((tag, dict(attributes)))

    def handle_endtag(self, tag):
        self._tag = None

    def handle_data(self, data):
        if self._tag != "style":
            (self.scripts if self._tag == "script" else self._words).append(data)

    def values(self, name):
        return [attributes[name] for _, attributes in self.elements if name in attributes]

    @property
    def race_links(self):
        return [target for target in self.values("href") if "/race-" in target]


def everything_named(text):
    body = graph([node("Task" + text), node("if", Kind.IF, graph([node("Inner" + text)]))], name="Graph" + text)
    findings = [race(text=text, scope="scope" + text), race(text=text, suppression=Suppression(True, "why" + text))]
    records = launch(pipeline(text=text), text=text), launch(at=9, text=text), body
    return Page(*records, findings=findings, command="run" + text)


def test_users_text_stays_text():
    hostile, plain = everything_named(HOSTILE), everything_named("")
    assert [(tag, set(names)) for tag, names in hostile.elements] == [
        (tag, set(names)) for tag, names in plain.elements
    ]
    shown = HOSTILE.replace("\udcff", "\ufffd")
    for start in ("run", "Kernel", "Inner", "Graph", "scope", "why", "whole", "Compute(x);", "a note", "Init();"):
        assert start + shown in hostile.text
    assert json.loads(hostile.scripts[0])["calls"][0]["name"].startswith("Load" + HOSTILE[:-1])


def test_the_page_may_load_nothing_and_run_only_its_own_script():
    page = everything_named("")
    (policy,) = [each["content"] for _, each in page.elements if each.get("http-equiv") == "Content-Security-Policy"]
    digest = base64.b64encode(hashlib.sha256(page.scripts[-1].encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; script-src 'sha256-{digest}';")
    assert page.values("src") == []
    assert all(target.startswith(("#", "data:")) for target in page.values("href"))
    assert not re.search(r"https?:|url\(|@import", page.html)


def test_an_empty_run_says_so():
    text = Page().text
    assert "No findings" in text
    assert "No Ascend C kernel was launched" in text
    assert "Graphs" not in text


def test_a_finding_has_the_lines_around_it_unless_the_file_changed(tmp_path):
    source = tmp_path / "kernel.asc"
    source.write_text("".join(f"Step{number}(x);\n" for number in range(1, 31)))
    earlier, later = (Label(in_source(str(source), number, f"Step{number}", ""), "here") for number in (5, 20))
    finding = race(primary=later, related=(earlier,))
    assert re.findall(r"Step(\d+)", Page(findings=[finding]).text) == ["4", "5", "6", "19", "20", "21"]
    source.write_text("Step0(x);\n" * 40)
    assert re.findall(r"Step(\d+)", Page(findings=[finding]).text) == ["5", "20"]


def test_suppressed_findings_are_not_counted():
    text = Page(findings=[race(), race(lenient=True), race(suppression=Suppression(False, "known"))]).text
    assert "1 error 1 warning" in text
    assert "1 suppressed finding" in text


@pytest.mark.parametrize(
    ("finding", "links"),
    [
        (race(1, 2), ["#kernel-2-launch-2/race-1"]),
        (race(2, 3), ["#kernel-2-launch-2/race-2"]),
        (race(2, 3, rule=rules.CORE_RACE), ["#kernel-2-launch-2/race-3"]),
        (race(1, 2, mentions=(Label(line(70, path="host.cpp"), "launched"),)), ["#kernel-3-launch-1/race-1"]),
        (race(1, 3), []),
        (race(1, 2, rule=rules.OUT_OF_BOUNDS), []),
    ],
)
def test_a_race_links_to_the_launch_that_has_it(finding, links):
    racing = pipeline(races=[(0, 1), (1, 2), (1, 5)])
    launches = launch(pipeline()), launch(pipeline(), at=60), launch(racing, at=60), launch(racing, at=70)
    assert Page(*launches, findings=[finding]).race_links == links


def test_launches_that_are_alike_are_held_once():
    page = Page(*[launch(pipeline()) for _ in range(30)], launch(pipeline(tiles=5)), launch(pipeline(), blocks=3))
    assert page.values("data-schedule") == ["kernel-1-launch-1", "kernel-1-launch-31", "kernel-2-launch-1"]
    assert "Launch 1 and 29 alike" in page.text
    assert "186 µs" in page.text


def test_past_the_limit_a_racing_launch_and_the_slowest_are_kept():
    page = Page(launch(pipeline(races=[(0, 1)])), *(launch(pipeline(), microseconds=10.0 + n) for n in range(14)))
    assert page.values("data-launch") == [f"kernel-1-launch-{number}" for number in (1, *range(7, 16))]
    assert "Left out: 5 more" in page.text


def test_an_estimate_is_shown_as_one():
    text = Page(launch()).text
    for part in ("Estimated time 6 µs bound by MTE2", "V 50%", "GM → UB 3 MiB", "UB 96 KiB of 192 KiB", "kernel.asc:8"):
        assert part in text
    assert "scalar work is not counted" in text
    assert "too many instructions" in text


def test_buffers_that_share_bytes_have_rows_of_their_own():
    kib = 1024
    queue = [Buffer("L0A", start * kib, (start + 16) * kib, "queue", line(3)) for start in (0, 16)]
    page = Page(launch(buffers=(*queue, Buffer("L0A", 8 * kib, 40 * kib, "reused", line(4))), peak_bytes={}))
    pieces = [re.findall(r"[\d.]+", style) for style in page.values("style") if style.startswith("left")]
    assert np.float64(pieces).tolist() == [[0, 25], [25, 25], [12.5, 50]]  # percent of 64 KiB
    assert "queue line 3 2 × 16 KiB reused line 4 32 KiB" in page.text  # noqa: RUF001


def test_the_columns_hold_a_long_schedule():
    schedule = pipeline(tiles=50, cores=3)
    schedule = replace(schedule, start=schedule.start * 1e6, end=schedule.end * 1e6)
    packed = json.loads(Page(launch(schedule)).scripts[0])
    planes = {name: zlib.decompress(base64.b64decode(text)) for name, text in packed["columns"].items()}
    columns = {
        name: np.frombuffer(data, "u1").reshape(4, -1).T.copy().view("<i4").ravel() for name, data in planes.items()
    }

    _, stage, tile = np.indices((3, 3, 50)).reshape(3, -1)
    ends = np.cumsum(columns["gap"].astype("i8") + columns["length"]) * packed["tick"]
    np.testing.assert_allclose(ends, (tile + stage + 1) * 1e6, atol=0.05)
    assert np.cumsum(columns["awaitedStep"]).tolist() == (np.flatnonzero(stage > 0) - 50).tolist()


def test_a_graph_nests_its_bodies_and_puts_a_wait_below_its_record():
    branching = node("if", Kind.IF, graph([node("Yes")] * 1000), graph())
    first = [node("First"), node("record", Kind.RECORD)]
    second = [node("wait", Kind.WAIT), node("while", Kind.WHILE, graph([branching]))]
    page = Page(graph(first, second, edges=((Place(0, 1), Place(1, 0)),)))
    assert "1,005 tasks stream 0 stream 1 First record wait WHILE body IF then Yes × 1,000 else empty" in page.text  # noqa: RUF001
    cells = [each["style"] for _, each in page.elements if "data-kind" in each]
    assert cells[:4] == [f"grid-area: {cell}" for cell in ("2 / 1", "3 / 1", "4 / 2", "5 / 2")]
    assert sorted(json.loads(page.values("data-arrows")[0])) == [[0, 1, True], [1, 2, False], [2, 3, True]]


def test_huge_deep_and_circular_graphs_are_bounded():
    deep = graph([node("Innermost")])
    for _ in range(64):
        deep = graph([node("while", Kind.WHILE, deep)], id=2)
    wide = graph([node("switch", Kind.SWITCH, *[graph([node("Case")])] * 5000)], id=3)
    waiting = [node("wait", Kind.WAIT), node("record", Kind.RECORD)]
    circular = graph(waiting, waiting, edges=((Place(0, 1), Place(1, 0)), (Place(1, 1), Place(0, 0))), id=4)
    page = Page(graph([node(f"Task{number}") for number in range(5000)]), deep, wide, circular)
    assert len(page.values("data-kind")) == 150 + 12 + 17 + 4
    assert "Left out: 4,850 tasks" in page.text
    assert "Left out: 4,984 more cases" in page.text


def test_a_real_race_leads_to_its_two_instructions(run, tmp_path):
    done = run("--html", tmp_path / "page.html", "-DFORGET_WAIT", "examples/ping_pong.asc", cwd=ROOT)
    assert (done.status, done.rules) == (66, ["pipe-race"])
    page = Page(html=(tmp_path / "page.html").read_text(encoding="utf-8"))
    assert page.race_links == ["#kernel-1-launch-1/race-1"]
    assert "UB 128 KiB of 192 KiB" in page.text
    assert "xs line 30 64 KiB ys line 31 64 KiB" in page.text
    assert str(ROOT) not in page.html

    packed = json.loads(page.scripts[0])
    ((earlier, later),) = packed["races"]
    pipes = [lane["pipe"] for lane in packed["lanes"] for _ in range(lane["first"], lane["last"])]
    assert (pipes[earlier], pipes[later]) == ("MTE3", "V")


def test_a_real_graph_has_its_loop(run, tmp_path):
    assert run("--html", tmp_path / "page.html", "examples/countdown_graph.cpp", cwd=ROOT).status == 0
    page = Page(html=(tmp_path / "page.html").read_text(encoding="utf-8"))
    assert page.values("data-kind") == ["while", "operator", "operator"]


@pytest.mark.parametrize(("script", "words"), [("exit 3", "exited with status 3"), ("kill -9 $$", "ended by signal 9")])
def test_a_failed_run_does_not_look_clean(run, tmp_path, script, words):
    run("--html", "page.html", "sh", "-c", script)
    text = Page(html=(tmp_path / "page.html").read_text(encoding="utf-8")).text
    assert words in text
    assert "No findings" not in text
