"""Device functions and variables across files, and static libraries."""

import pytest
from support import execute, line_of

SOURCES = {
    "part.asc": """#include "kernel_operator.h"
namespace counts { __gm__ int calls = 5; }
__aicore__ void bump(__gm__ int* cell) {
  cell[block_idx] = ++counts::calls;
}
""",
    "kernel.asc": """#include "kernel_operator.h"
namespace counts { extern __gm__ int calls; }
__gm__ int own = 100;
__aicore__ void bump(__gm__ int* cell);
__global__ __vector__ void OnVector(__gm__ int* cell) { bump(cell); printf("%d\\n", counts::calls + own); }
__global__ __cube__ void OnCube(__gm__ int* cell) { bump(cell); printf("%d\\n", *cell); }
void launch(int* cell) { OnVector<<<1>>>(cell); OnCube<<<1>>>(cell); OnVector<<<1>>>(nullptr); }
""",
    "main.cpp": """#include "acl/acl.h"
void launch(int* cell);
int main() {
  void* cell;
  aclrtSetDevice(0);
  aclrtMalloc(&cell, 4, ACL_MEM_MALLOC_HUGE_FIRST);
  launch(static_cast<int*>(cell));
  aclrtSynchronizeDevice();
}
""",
}


@pytest.fixture(scope="module")
def objects(sdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("separate")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    for arguments in "-dc kernel.asc", "-dc -lib part.asc -o libpart.a", "-c main.cpp":
        done = execute([sdk.root / "bin/bisheng", *arguments.split()], cwd=folder)
        assert (done.returncode, done.stderr) == (0, "")
    return folder


def test_kernels_reach_the_functions_and_variables_of_other_files(run, objects):
    done = run("sh", "-c", f"cd '{objects}' && bisheng kernel.o main.o -L . -lpart -o program && ./program")
    assert done.stdout.splitlines() == ["[AIV Block 0/1] 106", "[AIC Block 0/1] 7"]
    assert (done.rules, line_of(done.results[0]["locations"][0])) == (["out-of-bounds"], 4)
    assert "part.asc:4" in done.stderr


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("bisheng kernel.o main.o", "undefined reference to `bump(int*)'"),
        ("g++ kernel.o main.o libpart.a", "must_be_linked_by_bisheng"),
        ("cp libpart.a libagain.a; bisheng kernel.o main.o libpart.a libagain.a", "variable counts::calls"),
    ],
)
def test_a_link_that_cannot_work_says_why(sdk, objects, command, words):
    done = execute(["bash", "-c", f"source '{sdk.root}/set_env.sh'; {command}"], cwd=objects)
    assert (done.returncode, words in done.stderr) == (1, True), done.stderr
