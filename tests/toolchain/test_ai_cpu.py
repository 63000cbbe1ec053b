"""`__aicpu__` kernels, from CMake to their findings."""

import numpy as np
import pytest
from support import ROOT, Client, execute

from foothill.engine import cpu_binary
from foothill.engine.binary import BadBinary

PROJECT = ROOT / "tests/toolchain/ai_cpu"
AICPU_EXCEPTION = 507018


@pytest.fixture(scope="module")
def kernels(sdk, client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ai_cpu")
    for arguments in ["-S", PROJECT, f"-DCMAKE_PREFIX_PATH={sdk.root}"], ["--build", "."]:
        done = execute(["cmake", *arguments], cwd=folder)
        assert (done.returncode, done.stderr) == (0, "")
    return Client(folder / "libkernels.so")


def places(findings):
    return [(each.rule.id, each.primary.location.text.partition("// ")[2]) for each in findings]


def test_a_block_is_copied_at_the_launch_and_at_a_capture(acl, no_findings, kernels):
    x, stream = np.random.default_rng(0).integers(-999, 999, 101, "i4"), acl.stream()
    address = acl.upload(x)
    acl.do("aclmdlRICaptureBegin", stream, 0)
    assert kernels.sort(address, 100, stream) == 0
    graph = acl.get("aclmdlRICaptureEnd", stream, ...)
    assert acl.download(address, 101, "i4").tolist() == x.tolist()
    acl.do("aclmdlRIExecuteAsync", graph, stream)
    acl.do("aclrtSynchronizeStream", stream)
    assert acl.download(address, 101, "i4").tolist() == [*sorted(x[:100], reverse=True), x[100]]


@pytest.mark.parametrize(("name", "step", "scale"), [("count_by_three", 3, 2.5), ("count_by_one", 1, -2)])
def test_templates_with_parameters_by_value(acl, no_findings, kernels, name, step, scale):
    address = acl.malloc(4 * 9000)
    assert (kernels.function(name)(address, 9000, None), acl.aclrtSynchronizeDevice()) == (0, 0)
    assert (acl.download(address, 9000, "i4") == ((5 + np.arange(9000) * step) * scale).astype("i4")).all()


def test_a_store_past_an_allocation(acl, findings, kernels):
    assert (kernels.count_by_one(acl.malloc(64), 64, None), acl.aclrtSynchronizeDevice()) == (0, AICPU_EXCEPTION)
    (finding,) = found = findings()
    assert places(found) == [("out-of-bounds", "the store")]
    assert finding.scope == "kernel demo::Count<short, 1>"
    assert "Count<int16_t, 1><<<" in finding.mentions[0].location.text


def test_prints_and_an_assertion(acl, findings, kernels, capfd):
    for value, status in (12, 0), (12, 0), (10, AICPU_EXCEPTION):
        assert (kernels.check(acl.upload(np.int32([value]))), acl.aclrtSynchronizeDevice()) == (0, status)
    *prints, last = capfd.readouterr().out.splitlines()
    assert prints == [f"launch {number}:  0.50" for number in (1, 2, 3)]
    assert last.startswith(f"[ASSERT]` seen == 12 ' at {PROJECT}/kernels.aicpu:")
    assert places(findings()) == [("kernel-fault", "the assertion")]


def test_a_pointer_into_the_host(acl, findings, kernels):
    assert (kernels.check(np.int32([12])), acl.aclrtSynchronizeDevice()) == (0, AICPU_EXCEPTION)
    assert places(findings()) == [("host-device-access", "the load")]


def test_a_crash_inside_a_library_has_the_kernels_line(acl, findings, kernels):
    assert (kernels.check(acl.upload(np.int32([-1]))), acl.aclrtSynchronizeDevice()) == (0, AICPU_EXCEPTION)
    assert places(findings()) == [("kernel-fault", "the throw")]


@pytest.mark.parametrize("order", ["none", "event", "poll"])
def test_a_core_must_wait_for_what_an_ai_cpu_writes(acl, findings, kernels, order):
    cells, out = acl.upload(np.zeros(32, "i4")), acl.malloc(4)
    first, second, event = acl.stream(), acl.stream(), acl.get("aclrtCreateEvent")
    if order == "poll":  # launched first, it ends while the AI CPU's kernel still runs
        assert kernels.forward(cells, cells + 64, out, second) == 0
    assert kernels.publish(cells, first) == 0
    if order == "event":
        acl.do("aclrtRecordEvent", event, first)
        acl.do("aclrtStreamWaitEvent", second, event)
    if order != "poll":
        assert kernels.forward(None, cells + 64, out, second) == 0
    acl.do("aclrtSynchronizeDevice")
    assert acl.download(out, 4).tolist() == [1] * 4
    assert [each.rule.id for each in findings()] == ["stream-race"] * (order == "none")


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("a.asc", "__global__ __aicpu__ int k(void*) { return 0; }", "define it in an .aicpu file"),
        ("a.asc", "extern __global__ __aicpu__ int k(void*); int f() { return k(0); }", "only be launched"),
        ("a.aicpu", "__aicpu__ int k(void*) { return 0; }", "needs __global__"),
        ("a.aicpu", "__global__ int k(void*) { return 0; }", "needs __aicpu__"),
        ("a.aicpu", "__global__ __aicpu__ void k(void*) {}", "must return a status"),
    ],
)
def test_mistakes(sdk, tmp_path, name, line, words):
    (tmp_path / name).write_text(f"\n{line}\n")
    done = execute([sdk.root / "bin/bisheng", "-c", name], cwd=tmp_path)
    assert done.returncode == 1
    assert words in done.stderr
    assert f"{name}:2:" in done.stderr


def test_a_later_format_is_refused():
    data, offsets = cpu_binary.packed(b"library", {"k": "k"})
    header = bytearray(data[offsets["k"] :][: cpu_binary.HEADER_BYTES])
    assert (header[:12], cpu_binary.Header.from_bytes(header).library_offset) == (b"FOOTHCPU\1\0\0\0", -16)
    header[8] = 2
    with pytest.raises(BadBinary, match="format version 2"):
        cpu_binary.Header.from_bytes(header)
