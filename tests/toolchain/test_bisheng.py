"""The compiler driver, its CMake modules and the headers."""

import re

import pytest
from support import ROOT, execute, line_of

RACE = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void Twice() {
  LocalTensor<float> x(TPosition::VECCALC, 0, 64);
  Duplicate(x, 1.0f, 64);
  Muls(x, x, 2, 64);
  x.GetValue(0);
}
int main() { aclrtSetDevice(0); Twice<<<1>>>(); return aclrtSynchronizeDevice(); }
"""


def test_every_form_of_kernel_and_launch(run):
    done = run(ROOT / "tests/toolchain/launches.asc")
    assert (done.status, done.stderr) == (0, "")
    assert re.sub(r"\[AIV Block 0/1\] ", "", done.stdout).splitlines() == [
        *("none", "declared 5", "9", "97 98 2.500000 3 0.250000", "float"),
        *("4 x 8", "7 x 2", "specialized", "321", "none"),
        *("[AIC Block 0/1] cube 2201", "vector text ff 1%", "0 k<<<1>>>() <<<", "host 1", "4 x 1"),
    ]


def test_prints_come_in_block_order(run, tmp_path):
    (tmp_path / "print.asc").write_text("""#include "acl/acl.h"
__global__ __vector__ void Print() { printf("a\\n"); printf("b\\n"); }
int main() { aclrtSetDevice(0); Print<<<60>>>(); printf("launched\\n"); aclrtResetDevice(0); printf("done\\n"); }
""")
    lines = [f"[AIV Block {block}/60] {text}" for block in range(60) for text in "ab"]
    assert run("print.asc").stdout.splitlines() == ["launched", *lines, "done"]


@pytest.mark.parametrize(("option", "lines"), [("-O0", []), ("--cce-auto-sync=off", [7, 8])])
def test_the_compilers_own_synchronization(run, tmp_path, option, lines):
    (tmp_path / "race.asc").write_text(RACE)
    done = run("sh", "-c", f"bisheng race.asc --npu-arch=dav-2201 {option} -o race && ./race")
    assert sorted({line_of(result["locations"][0]) for result in done.results}) == lines
    assert done.status == (66 if lines else 0)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("__global__ __vector__ void k() { undeclared = 1; }", "undeclared"),
        ("void host() { int x = nullptr; }", "cannot convert"),
        ("void host() { k<<<1, 0>>(); }", "needs '>>>'"),
        ("__global__ __mix__(2, 2) void k() {}", "(1, 2)"),
        ("__global__ int variable;", "must mark a function"),
        ("void host(); __global__ void k() { host(); }", "undefined reference"),
        ("__global__ void k() { AscendC::Mull(); }", "error[unsupported]: Foothill lacks Mull"),
        ('#include "lib/conv3d/conv3d_api.h"', "error[unsupported]: Foothill lacks lib/conv3d/conv3d_api.h"),
    ],
)
def test_compile_errors_point_at_the_users_line(run, tmp_path, line, words):
    (tmp_path / "bad.asc").write_text(f'#include "kernel_operator.h"\n/* two\nlines */\n{line}\nint main() {{}}\n')
    done = run("bad.asc")
    assert done.status == 1
    assert "bad.asc:4" in done.stderr
    assert words in done.stderr
    assert ("unsupported" in done.stderr) == ("unsupported" in words)


def test_another_architecture_is_refused_by_name(sdk):
    done = execute([sdk.root / "bin/bisheng", "--npu-arch=dav-2002", "any.asc"])
    assert (done.returncode, "unsupported" in done.stderr, "dav-2002" in done.stderr) == (1, True, True)


def test_a_source_as_windows_saves_it(run, tmp_path):
    text = RACE.replace("x.GetValue(0);", "Adds(x[1], x, 1, 8);  // 未对齐").replace("\n", "\r\n")
    for name, data in ("核 函数.asc", text.encode("gbk")), ("bom.asc", text.encode("utf-8-sig")):
        (tmp_path / name).write_bytes(data)
        done = run(name)
        assert done.rules == ["misaligned"]
        assert f"{name}:8:3" in done.stderr
        assert " 8 |   Adds(x[1], x, 1, 8);  // 未对齐\n" in done.stderr


@pytest.mark.parametrize("kind", ["STATIC", "SHARED"])
def test_ascendc_library_rebuilds_when_a_device_header_changes(run, tmp_path, kind):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.16)
project(legacy)
set(SOC_VERSION $ENV{{SOC_VERSION}})
include($ENV{{ASCENDC_CMAKE_DIR}}/ascendc.cmake)
ascendc_library(kernels {kind} kernel.cpp)
ascendc_compile_definitions(kernels PRIVATE FIRST=1)
ascendc_compile_options(kernels PRIVATE -DSECOND=2 -forward-options-to-host-compiler -DBLOCKS=1)
ascendc_include_directories(kernels PRIVATE headers)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE host_intf_pub kernels)
""")
    (tmp_path / "kernel.cpp").write_text("""#include "kernel_operator.h"
#ifdef __NPU_ARCH__
#include "third.h"
#define BLOCKS 0
#endif
extern "C" __global__ __aicore__ void Show() { AscendC::printf("sum %d\\n", FIRST + SECOND + THIRD); }
void show() { Show<<<BLOCKS, nullptr, nullptr>>>(); }
""")
    (tmp_path / "main.cpp").write_text(
        '#include "acl/acl.h"\nvoid show();\nint main() { aclrtSetDevice(0); show(); }\n'
    )
    (tmp_path / "headers").mkdir()
    for third in 3, 30:
        (tmp_path / "headers/third.h").write_text(f"#define THIRD {third}\n")
        done = run("sh", "-c", "cmake -B build -G Ninja && cmake --build build && build/main")
        assert f"sum {3 + third}\n" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "gcc -x c -std=c99 -pedantic -Wstrict-prototypes",
        "g++ -x c++ -std=c++11 -D_GLIBCXX_USE_CXX11_ABI=0",
        "g++ -x c++ -std=c++20 -D_GLIBCXX_USE_CXX11_ABI=1",
    ],
)
def test_each_host_header_stands_alone_without_warnings(sdk, tmp_path, command):
    # The operators' headers are all alike, and aclnn_ops_math.h includes each of them.
    sampled = ("aclnn_add.h", "aclnn_util.h", "aclnn_ops_math.h")
    everything = sorted(sdk.includes.glob("acl*/**/*.h"))
    headers = [each for each in everything if "aclnnop" not in each.parts or each.name in sampled]
    assert {"acl.h", "aclnn_add.h"} <= {header.name for header in headers}
    for number, header in enumerate(headers):
        (tmp_path / f"{number}.c").write_text(f'#include "{header.relative_to(sdk.includes)}"\nint unit;\n')
    flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", sdk.includes]
    done = execute([*command.split(), *flags, *tmp_path.glob("*.c")])
    assert done.returncode == 0, done.stderr


def test_the_host_does_not_compile_what_only_the_device_runs(run, tmp_path):
    (tmp_path / "sides.asc").write_text("""#include <cstdio>
#include "acl/acl.h"
__host__ __aicore__ inline int both() { return 1; }
constexpr __aicore__ int constant() { return 2; }
#if __NPU_ARCH__ != 2201
__simd_vf__ inline void for_another_chip() { AscendC::Reg::MaskReg mask; }
#endif
struct Counter {
  __aicore__ Counter(int start) : count{start} { count += __NPU_ARCH__; }
  __aicore__ int get() const { return count + __NPU_ARCH__; }
  int count;
};
__global__ __aicore__ __vector__ void Sum() { printf("%d\\n", Counter(both()).get()); }
int main() { aclrtSetDevice(0); Sum<<<1>>>(); aclrtSynchronizeDevice(); printf("%d\\n", both() + constant()); }
""")
    done = run("sides.asc")
    assert (done.stdout, done.stderr) == ("[AIV Block 0/1] 4403\n3\n", "")


@pytest.mark.parametrize(
    ("arch", "sizes"),
    [
        (2201, (196_352, 524_032, 65_536, 131_072, 1024, 196_608, 188_416, 524_160, 131_072)),
        (3002, (253_952, 1_048_576, 65_536, 131_072, 1024, 253_952, 253_952, 1_048_576, 131_072)),
        (3113, (131_072, 524_288, 32_768, 65_536, 1024, 120_832, 120_832, 524_288, 65_536)),
        (3510, (253_952, 524_288, 65_536, 262_144, 4096, 253_952, 253_952, 524_288, 262_144)),
    ],
)
def test_the_sizes_that_the_vendors_headers_state(sdk, arch, sizes):
    names = "ASC_UB_SIZE ASC_L1_SIZE ASC_L0B_SIZE ASC_L0C_SIZE ASC_BT_SIZE".split()
    names += "TOTAL_UB_SIZE TMP_UB_OFFSET TOTAL_L1_SIZE TOTAL_L0C_SIZE".split()
    checks = "".join(f"static_assert({name} == {size});\n" for name, size in zip(names, sizes, strict=True))
    source = f'#include "basic_api/memory_sizes.h"\nusing namespace AscendC;\n{checks}'
    command = [sdk.compiler, "-fsyntax-only", f"-I{sdk.root}/include", f"-D__NPU_ARCH__={arch}", "-xc++", "-"]
    assert execute(command, input=source).stderr == ""
