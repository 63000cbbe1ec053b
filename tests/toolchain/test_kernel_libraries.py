"""Launch headers and kernel binaries, as CMake builds them."""

import pytest
from support import execute, line_of

FILES = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(libraries)
include($ENV{ASCENDC_CMAKE_DIR}/ascendc.cmake)
ascendc_library(kernels STATIC show.cpp)
ascendc_fatbin_library(loadable first.cpp second.cpp)
ascendc_compile_definitions(loadable PRIVATE WORD="loaded")
add_executable(main main.cpp)
target_compile_options(main PRIVATE -g -Wall -Werror)
target_link_libraries(main PRIVATE kernels)
""",
    "tiling.h": "struct Tiling { int rows, columns; };\n",
    "show.cpp": """#include "kernel_operator.h"
#include "tiling.h"
extern "C" __global__ __aicore__ void show(GM_ADDR data, const float scale, Tiling tiling, unsigned long) {
  AscendC::printf("%d %f %d\\n", data[0], scale, tiling.rows * tiling.columns);
}
""",
    "first.cpp": '#include "kernel_operator.h"\n__global__ void first() { AscendC::printf("first " WORD "\\n"); }\n',
    "second.cpp": '#include "kernel_operator.h"\n__global__ void second() { AscendC::printf("second " WORD "\\n"); }\n',
    "main.cpp": """#include <cstdio>
#include <initializer_list>
#include "acl/acl.h"
#include "aclrtlaunch_show.h"
#include "tiling.h"
int main() {
  aclrtSetDevice(0);
  void *data, *binary, *function;
  aclrtMalloc(&data, 1, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(data, 1, 9, 1);
  Tiling tiling{2, 3};
  ACLRT_LAUNCH_KERNEL(show)(1, nullptr, data, 0.5f, &tiling, 0);
  std::printf("%u\\n", ACLRT_LAUNCH_KERNEL(show)(0, nullptr, data, 0.5f, &tiling, 0));
  aclrtBinaryLoadFromFile("out/fatbin/loadable/loadable.o", nullptr, &binary);
  for (const char* name : {"first", "second"}) {
    aclrtBinaryGetFunction(binary, name, &function);
    aclrtLaunchKernelWithArgsArray(function, 1, nullptr, nullptr, nullptr);
  }
}
""",
}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_launch_headers_and_a_binary_of_two_sources(run, tmp_path, generator):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    build = f"cmake -B build -G '{generator}' && cmake --build build -j3 && cmake --install build --prefix out"
    done = run("sh", "-c", f"({build}) >&2 && build/main")
    lines = done.stdout.replace("[AIV Block 0/1] ", "").splitlines()
    assert lines == ["107000", "9 0.500000 6", "first loaded", "second loaded"], done.stderr
    assert [line_of(result["locations"][0]) for result in done.results] == [13]
    assert (tmp_path / "out/include/kernels/aclrtlaunch_show.h").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("int host;", "no __global__ function"),
        ("__global__ void k(int key) { if (TILING_KEY_IS(key)) {} }", "k.asc:2: error: a tiling key must be"),
    ],
)
def test_refusals(sdk, tmp_path, source, words):
    (tmp_path / "k.asc").write_text(f'#include "kernel_operator.h"\n{source}\n')
    done = execute([sdk.root / "bin/bisheng", "--aicore-only", "k.asc"], cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (1, True), done.stderr
