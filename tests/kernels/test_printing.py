"""What kernels print. Expected text follows the vendor's manual and the parser in its runtime."""

import ctypes
import re

import numpy as np
import pytest

PREFIX = "[AIV Block 0/1] "
PRINTF, PRECISION, WRONG_TYPE, TOO_FEW, ASSERT_MESSAGE, ASSERT, STAMP, LOCAL, UNWRITTEN, HALVES, BYTES, DOUBLES = range(
    12
)


@pytest.fixture
def say(acl, compiled, findings, capfd):
    """Runs a case of printing.asc, and gives the status, the output and the findings."""

    def run(*words, data=(0,), on_cube=False):
        address = 0 if on_cube else acl.upload(data)
        compiled("printing.asc").do("say", np.int64([*words] + [0] * (32 - len(words))), address)
        status = acl.aclrtSynchronizeDevice()
        ctypes.CDLL(None).fflush(None)
        return status, capfd.readouterr().out, [f"{each.level.value} {each.rule.id}" for each in findings()]

    return run


@pytest.mark.parametrize(
    ("case", "text", "found"),
    [
        (PRINTF, f"-3 -4 {2**64 - 1} fffffffffffffffe FF 1.500000 0.250000 a%d 0x4000 5%\n", []),
        (PRECISION, "1 and %.", ["warning param-range"]),
        (WRONG_TYPE, f"{0x3F800000}\n", ["warning param-range"]),
        (TOO_FEW, "1 and ", ["warning param-range"]),
    ],
)
def test_printf_knows_only_what_a_card_does(say, case, text, found):
    assert say(case) == (0, PREFIX + text, found)


@pytest.mark.parametrize(("case", "ending"), [(ASSERT_MESSAGE, " it is 10\n"), (ASSERT, "\n")])
def test_a_failed_assertion_is_printed(say, case, ending):
    assert say(case, 9) == (0, "", [])
    status, text, found = say(case, 10)
    assert (status, found) == (507035, ["error kernel-fault"])
    assert (
        re.sub(r"\S+printing.asc:\d+", "X", text) == PREFIX + "[ASSERT] X: : Assertion `w.at[1] < 10' failed." + ending
    )


def test_a_time_stamp(say):
    assert re.fullmatch(r"descId is 65577, rsv is 0, timeStamp is \d+, pcPtr is \d+, entry is \d+\.\n", say(STAMP)[1])


def test_a_dump_waits_for_the_pipes(say):
    assert say(LOCAL, data=np.arange(32, dtype="f2")) == (
        0,
        "[AIV Block 0] DumpTensor: desc=56, addr=0x4020, data_type=float16, position=UB, dump_size=2\n"
        "[16.000000, 17.000000]\n"
        "[AIV Block 0] DumpTensor: desc=57, addr=0x4000, data_type=float16, position=UB, dump_size=1\n"
        "[0.000000]\n",
        [],
    )


def test_never_written_values_may_be_dumped(say):
    status, text, found = say(UNWRITTEN)
    assert (status, text.count("\n"), found) == (0, 2, [])


def test_a_long_dump_is_broken_into_lines(say):
    values = np.random.default_rng(0).standard_normal(64).astype("f2")
    words = [f"{float(value):f}" for value in values]
    body = ", \n".join(", ".join(line) for line in (words[:31], words[31:61], words[61:]))
    assert say(HALVES, 64, data=values)[1].partition("\n")[2] == f"[{body}]\n"


@pytest.mark.parametrize(
    ("count", "shape", "text"),
    [
        (4, (2, 2), "[[-1,0],\n[1,2]]\n"),
        (8, (2, 2, 2), "[[[-1,0],\n[1,2]],\n[[3,4],\n[5,6]]]\n"),
        (3, (2,), "shape is [2], dumpSize is 3, dumpSize is greater than shapeSize.\n[-1,0]\n"),
        (3, (3, 2), "shape is [3, 2], dumpSize is 3, data is not enough.\n[[-1,0],\n[1,-],\n[-,-]]\n"),
    ],
)
def test_a_dump_with_a_shape(say, count, shape, text):
    heading, _, body = say(BYTES, count, len(shape), *shape, data=np.arange(-1, 7, dtype="i1"))[1].partition("\n")
    assert (heading.endswith(f"data_type=int8, position=GM, dump_size={count}"), body) == (True, text)


def test_the_limits_of_a_dump(say):
    data = np.zeros(31 * 1024, "i1")
    assert "dump_size=30720" in say(BYTES, 30 * 1024, data=data)[1]
    assert say(BYTES, 30 * 1024 + 1, data=data) == (0, "", ["warning param-range"])
    assert say(BYTES, 1, 3, 1 << 31, 1 << 31, 1 << 31) == (507035, "", ["error param-range"])
    assert say(DOUBLES, 1) == (507035, "", ["error unsupported-dtype"])


def test_a_cube_core_dumps_only_l1_and_l0c(say):
    a1, a2, co1, vecin = 1, 2, 7, 9
    assert "[AIC Block 0] DumpTensor: desc=1, addr=0x200, data_type=float16, position=L1" in say(a1, on_cube=True)[1]
    assert "position=L0C" in say(co1, on_cube=True)[1]
    assert say(vecin, on_cube=True) == (0, "", [])
    assert say(a2, on_cube=True) == (0, "", ["warning bad-route"])


SWITCHES = """#define {}
#include "acl/acl.h"
#include "kernel_operator.h"
#include "utils/log/asc_cpu_log.h"
__global__ __vector__ void Show() {{
  AscendC::LocalTensor<int32_t> x(AscendC::TPosition::VECCALC, 0, 10);
  for (int index = 0; index < 10; ++index) x.SetValue(index, index);
#ifdef ASCENDC_CPU_DEBUG
  x.Print();
#else
  printf("text\\n"), AscendC::DumpTensor(x, 1, 1), ascendc_assert(false);
#endif
  ASCENDC_ASSERT(x.GetSize() == 0, {{ KERNEL_LOG(KERNEL_ERROR, "size %d", x.GetSize()); }});
}}
int main() {{ aclrtSetDevice(0); Show<<<1>>>(); aclrtSynchronizeDevice(); ASC_CPU_LOG_ERROR("step %d", 2); }}
"""


def test_a_source_can_turn_printing_off(run, tmp_path):
    (tmp_path / "show.asc").write_text(SWITCHES.format("ASCENDC_DUMP 0"))
    done = run("show.asc", env={"ASCEND_SLOG_PRINT_TO_STDOUT": "1"})
    assert (done.status, done.stderr) == (0, "")
    assert re.fullmatch(r'\[ERROR\] .* main:\S*show.asc:15: "step 2"\n', done.stdout)


def test_cpu_mode_has_checks_and_prints_of_its_own(run, tmp_path):
    (tmp_path / "show.asc").write_text(SWITCHES.format("ASCENDC_CPU_DEBUG 1"))
    done = run("show.asc", env={"ASCEND_PROCESS_LOG_PATH": str(tmp_path)})
    assert done.rules == ["kernel-fault"]
    assert re.match(r"0000 : 0 1 2 3 4 5 6 7\n0008 : 8 9\n.*\[ERROR\]\[\S*show.asc:13\] size 10\n", done.stdout)
