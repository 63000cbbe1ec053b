"""`import foothill`."""

import gc
import inspect
import os
import signal
import sys
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ROOT, execute

import foothill
from foothill.engine import binary

KERNELS = Path(__file__).with_name("kernels.asc")
TILING = {"rows": 3, "flag": True, "mode": 1, "inner": {"scale": 0.5, "table": [[0, 1], [2, 3]]}, "extra": None}

pytestmark = pytest.mark.filterwarnings("error::foothill.FindingWarning")


@pytest.fixture(scope="module")
def npu(sdk):
    with foothill.Card("ascend910b4") as card:
        yield card


@pytest.fixture(scope="module")
def kernels(npu):
    return npu.compile(KERNELS)


@pytest.fixture
def add(kernels):
    return kernels["typed::Add<int64_t>"][1]


def here():
    return __file__, inspect.currentframe().f_back.f_lineno


def test_the_example(sdk):
    done = execute([sys.executable, ROOT / "examples/scale_from_python.py"])
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "<Kernel Scale(float* in, float* out)> doubles: True",
        "pipe-race at `Muls(y, x, 2.0f, kTile);`",
    ]


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "c8", ml_dtypes.bfloat16, "i2,f4"], ids=str)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)], ids=str)
def test_arrays_come_back_as_they_went(npu, dtype, shape):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype).T
    assert_array_equal(npu.array(values).numpy(), values, strict=True)
    assert_array_equal(npu.zeros(shape, dtype).numpy(), np.zeros(shape, dtype), strict=True)


def test_views_are_numpys(npu):
    values = np.arange(24, dtype="i4").reshape(4, 6)
    array = npu.array(values)
    for change in lambda a: a[-1], lambda a: a[1:3][1][2:], lambda a: a[9:], lambda a: a.reshape((-1, 2)).view("i2"):
        assert_array_equal(change(array).numpy(), change(values), strict=True)
    array[1:3] = values[1:3] = np.arange(6)
    assert_array_equal(array.numpy(), values)
    with pytest.raises(TypeError, match=r"numpy\(\)"):
        np.asarray(array)
    for index in 4, slice(None, None, 2):
        with pytest.raises(IndexError):
            array[index]


def test_introspection(kernels):
    assert {"Unpack", "Ramp", "typed::Add<int64_t>"} < set(kernels)
    out, tiling, small, *_ = kernels["Unpack"].parameters
    assert (out.name, out.type, out.is_pointer, out.dtype) == ("out", "double*", True, np.float64)
    assert (small.type, small.is_pointer, small.dtype) == ("int8_t", False, np.int8)
    assert [tiling.dtype.fields[name][1] for name in TILING] == [0, 2, 3, 4, 24]  # as C lays it out
    assert (kernels["Ramp"].cube_cores, kernels["Ramp"].vector_cores) == (0, 1)
    assert repr(kernels["Fill<half,2,Mode::kOn>"]) == (
        "<Kernel Fill<half, 2, Mode::kOn>(half* cells, half value, int32_t arg2)>"
    )
    with pytest.raises(KeyError, match="Unpack"):
        kernels["unpack"]


def test_arguments_of_every_kind_arrive(npu, kernels):
    out, bits = npu.empty(9, "f8"), np.uint32(7 << 4).tobytes()
    kernels["Unpack"][1](out, TILING | {"extra": npu.array(8.5)}, -128, bits=bits, rough=1.5)
    assert out.numpy().tolist() == [3, 1, 1, 0.5, 2, 8.5, -128, 1.5, 7]


@pytest.mark.parametrize(
    "steps", [{"step": 2, "first": 5}, np.array((2, 5), [("step", "i1"), ("first", "u2")])[()]], ids=["dict", "record"]
)
def test_a_tiling_behind_an_untyped_pointer(npu, kernels, steps):
    out = npu.empty(3, "i8")
    kernels["Ramp"][1](out, steps)
    assert out.numpy().tolist() == [5, 7, 9]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"out": np.zeros(9)}, TypeError, r"`out` must be an array on the card.*card.array\(\)"),
        ({"small": 128}, OverflowError, "`small` is int8, which cannot hold 128"),
        ({"small": 1.0}, TypeError, "`small` is int8"),
        ({"smal": 1}, TypeError, "no parameter `smal`"),
        ({"tiling": {"rows": 1}}, TypeError, "lacks the field"),
        ({"tiling": TILING | {"row": 1}}, TypeError, "no field `row`"),
        ({"tiling": TILING | {"rows": -1}}, OverflowError, "`tiling.rows`"),
        ({"tiling": TILING | {"inner": {"scale": 1, "table": [[1, 2], 3]}}}, TypeError, r"table\[1\]` must be a seq"),
        ({"bits": {"low": 1, "high": 1}}, TypeError, "`bits` must be 4 bytes"),
    ],
)
def test_wrong_arguments_are_named(npu, kernels, change, error, words):
    arguments = {"out": npu.empty(9, "f8"), "tiling": TILING, "small": 0, "rough": 0, "bits": bytes(4)}
    with pytest.raises(error, match=words):
        kernels["Unpack"][1](**arguments | change)


def test_wrong_launches(npu, kernels, add):
    with pytest.raises(TypeError, match=r"`cell` is int64_t\*, but its array holds float32"):
        add(npu.zeros(2), 1)
    with pytest.raises(TypeError, match=r"\(cell, amount\) lacks `amount`"):
        add(npu.zeros(1, "i8"))
    with pytest.raises(TypeError, match="no field `last`"):
        kernels["Ramp"][1](npu.zeros(3, "i8"), {"first": 1, "last": 2})
    with pytest.raises(foothill.Error) as refusal:
        kernels["Greet"][0]()
    assert refusal.value.status == 107000


def test_tiling_keys(npu, kernels):
    cell = npu.zeros((), "i8")
    assert sorted(kernels["Keyed"].tiling_keys) == [1, 2]
    kernels["Keyed"].with_key(2)[1](cell)
    assert cell.numpy() == 20


def test_printf_reaches_pythons_output(npu, kernels, capsys):
    kernels["Greet"][2]()
    npu.synchronize()
    assert capsys.readouterr().out == "[AIV Block 0/2] hello from 0\n[AIV Block 1/2] hello from 1\n"


def test_a_fault_raises_each_time_with_its_lines_and_status(npu, kernels):
    for _ in range(2):
        _, launch = kernels["Store"][1](npu.zeros(4, "i8"), 100), here()
        with pytest.raises(foothill.FindingError, match=r"error\[out-of-bounds\]") as raised:
            npu.synchronize()
        (finding,) = raised.value.findings
        assert (raised.value.status, finding.level, finding.place.path) == (507035, "error", str(KERNELS))
        assert finding.place.source.endswith("// the store")
        assert launch in [place[:2] for place in finding.related]
    npu.synchronize()


def test_a_warning_warns(npu):
    with pytest.warns(foothill.FindingWarning, match="uninitialized"):
        npu.empty(4).numpy()
    assert npu.findings[-1].rule == "uninitialized"


@pytest.mark.parametrize("order", ["none", "stream", "event", "host"])
def test_streams_race_unless_ordered(npu, add, order):
    cell, first, second = npu.zeros((), "i8"), npu.stream(), npu.stream()
    with first:
        add(cell, 1)
    event = first.record()
    {"stream": lambda: second.wait(first), "event": lambda: second.wait(event), "host": event.synchronize}.get(
        order, int
    )()
    with second:
        add(cell, 2)
    if order == "none":
        with pytest.raises(foothill.FindingError, match="stream-race"):
            npu.synchronize()
    second.synchronize()
    assert event.query()
    assert cell.numpy() == 3


def test_memory_lasts_while_work_uses_it_and_no_longer(npu, add):
    side, main = npu.stream(), npu.current_stream
    for _ in range(40):  # together more than the chip has
        with side:
            big = npu.empty(1 << 28, "i8")
            big[0] = 0
            add(big, 1)
        del big
        npu.empty(1)
        main.wait(side)
        main.synchronize()
    with pytest.raises(foothill.Error, match="do not fit") as refusal:
        npu.empty(1 << 40)
    assert refusal.value.status == 207001


def test_operators(npu):
    a, b = np.arange(6, dtype="f4").reshape(2, 3), np.ones((3, 2), "f4")
    x, y = npu.array(a), npu.array(b)
    assert_array_equal(npu.ops.Add(x, x[0], 0.5, npu.empty_like(x)).numpy(), a + 0.5 * a[0])
    assert_array_equal(npu.ops.Matmul(x, y, npu.empty((2, 2)), cube_math_type=0).numpy(), a @ b)
    assert_array_equal(npu.ops.Cat([x, x], -1, npu.empty((2, 6))).numpy(), np.hstack([a, a]))
    assert_array_equal(npu.ops.ReduceSum(x, [1], False, "f2", npu.empty(2, "f2")).numpy(), a.sum(1))
    assert_array_equal(npu.ops.MaskedSelect(x, npu.array(a > 3), npu.empty(6)).numpy(), a[a > 3])
    assert_array_equal(npu.ops.InplaceMuls(x, 2).numpy(), 2 * a)
    with pytest.raises(foothill.Error, match="`out` has the shape") as refusal:
        npu.ops.Add(x, x, 1, y)
    assert refusal.value.status == 161002
    with pytest.raises(AttributeError, match="it has Matmul"):
        npu.ops.matmul(x, y)


def test_a_graph_loops_and_keeps_what_it_uses(npu):
    total = npu.zeros(1, "i8")
    with npu.capture() as graph:
        counter = graph.condition(default=10)
        with graph.while_(counter):
            npu.ops.InplaceAdd(total, counter.view("i8"), 1)
            npu.ops.InplaceSub(counter.view("i8"), npu.array([1]), 1)
    del counter
    gc.collect()
    assert total.numpy() == 0
    for expected in 55, 110:
        graph.launch()
        assert total.numpy() == expected


def test_a_graph_branches_and_forks(npu, add):
    cell, other, side = npu.zeros((), "i8"), npu.zeros((), "i8"), npu.stream()
    with npu.capture() as graph:
        choice, flag = graph.condition(), graph.condition()
        side.wait(npu.current_stream)
        with side:
            add(other, 1)
        for body, amount in zip(graph.switch(choice, 2), (1, 2), strict=True):
            with body:
                add(cell, amount)
        then, otherwise = graph.if_else(flag)
        with then, graph.if_(graph.condition(default=1)):
            add(cell, 10)
        with otherwise:
            add(cell, 20)
        npu.current_stream.wait(side)
    for choice[...], flag[...], expected in (0, 1, 11), (1, 0, 22), (2, 0, 20):
        cell[...] = 0
        graph.launch()
        assert cell.numpy() == expected
    assert other.numpy() == 3


def test_a_failed_capture_leaves_the_card_usable(npu):
    x = npu.zeros(1)
    with (
        pytest.raises(foothill.FindingError, match="capture-unsafe"),
        npu.capture() as graph,
        graph.if_(graph.condition()),
    ):
        x.numpy()
    with pytest.raises(foothill.Error, match="has failed"):
        graph.launch()
    npu.synchronize()
    assert x.numpy() == 0


def test_an_interrupt_ends_the_work_and_leaves_the_card_usable(npu, kernels, add):
    cell = npu.zeros((), "i8")
    kernels["Spin"][1](cell)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        npu.synchronize()
    signal.signal(signal.SIGINT, handler)
    add(cell, 4)
    assert cell.numpy() == 4


def test_sources_that_do_not_compile(npu, tmp_path):
    with pytest.raises(foothill.CompileError, match="nonsense"):
        npu.compile_source("__global__ __vector__ void K() { nonsense; }")
    for load, words in (npu.compile, "no such file"), (npu.load, "cannot be read"):
        with pytest.raises(foothill.Error, match=words):
            load(tmp_path / "absent.asc")


def test_a_second_card_is_apart_from_the_first(npu, kernels, add):
    with foothill.Card("Ascend910B3", strict=False, timeout=0.2) as second:
        assert (npu.chip, second.chip, second.vector_cores) == ("Ascend910B4", "Ascend910B3", 40)
        cell, theirs = second.zeros((), "i8"), second.compile(KERNELS)
        with pytest.raises(TypeError, match="another card"):
            add(cell, 1)
        theirs["Spin"][1](cell)
        with pytest.raises(foothill.FindingError, match="kernel-fault"):  # a fault raises even so
            second.synchronize()
        for stream in second.stream(), second.stream():
            theirs["Store"][1, stream](cell, 0)
        with pytest.warns(foothill.FindingWarning, match="stream-race"):
            second.synchronize()
    with pytest.raises(foothill.Error, match="closed"):
        cell.numpy()


def test_closing_raises_what_nobody_waited_for():
    with pytest.raises(foothill.FindingError, match="out-of-bounds"), foothill.Card() as card:
        card.compile(KERNELS)["Store"][1](None, 0)


def test_a_fork_leaves_its_parents_card_alone(tmp_path):
    script = "import foothill, os\nx = foothill.Card().array(7)\nif os.fork():\n os.wait()\n print(x.numpy())"
    done = execute(
        [sys.executable, "-c", script], env={"TMPDIR": os.fspath(tmp_path), "ASCEND_RT_VISIBLE_DEVICES": "3"}
    )
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("7\n", "", [])


def test_an_unknown_chip():
    with pytest.raises(foothill.Error, match="Ascend910B"):
        foothill.Card("Ascend910")


def test_a_binary_whose_image_is_damaged_under_a_correct_checksum(npu, tmp_path):
    kernels = (binary.Kernel("k", "s", 0, 1, ()),)
    (tmp_path / "k.o").write_bytes(binary.KernelBinary(2201, True, kernels, {"vector": b"\x7fELF?"}).to_bytes())
    with pytest.raises(foothill.Error, match="cannot read the debug information of k"):
        npu.load(tmp_path / "k.o")["k"][1]()
