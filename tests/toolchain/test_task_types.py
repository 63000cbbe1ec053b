"""Unmarked kernels, tiling keys with their own cores, tiling structs, and the platform's figures."""

import re

import pytest
from support import FOOTHILL, ROOT, execute

from foothill.toolchain import inference
from foothill.toolchain.task_types import CUBE, MIXED, VECTOR
from foothill.toolchain.tokens import Source

HELPERS = """
namespace ops {
using In = TQue<TPosition::VECIN, 1>;
template <class T, int kDepth = (1 > 0)> class Adder final : public Base<T> {
 public:
  Adder() : count{0} {}
  void Process() { in.AllocTensor<T>(); }
  void Unused() { Mmad(c, a, b, p); }
 private:
  In in;
};
struct Multiplier {
  __attribute__((noinline)) void Process();
  TQue<QuePosition::A1, 1> left;
};
void Multiplier::Process() { AscendC::Mmad(c, a, b, p); }
struct Functor { void operator()(int x) { Fixpipe(y, c, p); } };
void LoadData(int*) {}
}
"""


@pytest.mark.parametrize(
    ("body", "cores"),
    [
        ("x[0] = 1;", VECTOR),
        ("ops::Adder<float> op; op.Process();", VECTOR),
        ("ops::Multiplier op; op.Process();", CUBE),
        ("ops::Multiplier op; ops::Adder<half> other; op.Process();", MIXED),
        ("ops::Adder<float> op; op.Unused();", MIXED),
        ("TBuf<> scratch; ops::Functor{}(1);", MIXED),
        ("LocalMemAllocator<Hardware::L1> l1;", CUBE),
        ("LocalMemAllocator ub; ops::LoadData(x);", VECTOR),
        ("int A1 = 0, L1 = 1;", VECTOR),
    ],
)
def test_an_unmarked_kernel_gets_the_cores_that_it_uses(body, cores):
    text = f'# 1 "k.asc"\n{HELPERS}\nextern "C" __global__ void k(int* x) {{ {body} }}\n'
    assert inference.infer(Source(text), Source(text)) == {"k": cores}


def test_keys_structs_and_unmarked_kernels_on_the_card(run, tmp_path):
    source = ROOT / "tests/toolchain/tilings.asc"
    done = run("sh", "-c", f"bisheng '{source}' -o tilings && ./tilings")
    assert (done.status, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "[AIC Block 0/1] staged",
        "[AIV Block 0/1] default 7 2",
        "[AIC Block 0/1] parts 3 4 3 2",
        *(f"[AIV Block {block}/2] parts 3 4 3 2" for block in (0, 1)),
        "[AIC Block 0/1] wide 9",
    ]
    listing = execute([*FOOTHILL, "inspect", tmp_path / "tilings"]).stdout
    assert "vector; mix 1:2 for key 2; cube for key 30" in listing
    assert re.search(r"tiling keys +1, 2, 3, 30\n", listing)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("GET_TILING_DATA(data, tiling);", "REGISTER_TILING_DEFAULT"),
        ("KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIC_ONLY); if (TILING_KEY_IS(2)) {}", "tiling key 2 has no type"),
        ("KERNEL_TASK_TYPE(1, KERNEL_TYPE_AICORE);", "KERNEL_TYPE_MIX_AIC_1_2"),
    ],
)
def test_a_kernel_that_leaves_its_tiling_open_is_refused(sdk, tmp_path, body, words):
    (tmp_path / "bad.asc").write_text(f'#include "kernel_operator.h"\n__global__ void k(GM_ADDR tiling) {{ {body} }}\n')
    done = execute([sdk.root / "bin/bisheng", "-c", "bad.asc"], cwd=tmp_path)
    assert (done.returncode, "bad.asc:2: error" in done.stderr, words in done.stderr) == (1, True, True), done.stderr


@pytest.mark.parametrize(
    ("mark", "options"), [("__kfc_workspace__", ""), ("", "--launch-headers=. -DHAVE_WORKSPACE -DHAVE_TILING")]
)
def test_a_parameter_becomes_the_systems_workspace(run, tmp_path, mark, options):
    (tmp_path / "k.asc").write_text(f"""#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void k({mark} GM_ADDR workspace, int tiling) {{
  printf("%ld %ld\\n", (int64_t)GetSysWorkSpacePtr(), (int64_t)workspace);
}}
int main() {{ aclrtSetDevice(0); k<<<1>>>((uint8_t*)4096, 0); }}
""")
    done = run("sh", "-c", f"bisheng {options} k.asc && ./a.out")
    assert done.stdout == f"[AIV Block 0/1] 4096 {4096 + (16 << 20)}\n", done.stderr


def test_the_platforms_figures(run, tmp_path):
    (tmp_path / "platform.cpp").write_text("""#include <cstdio>
#include "tiling/platform/platform_ascendc.h"
using namespace platform_ascendc;
int main(int, char** arguments) {
  PlatformAscendC* chip = PlatformAscendCManager::GetInstance(arguments[1]);
  if (chip == nullptr) return 3;
  std::printf("%d %u %u %u %u %u", chip->GetSocVersion() == SocVersion::ASCEND910B, chip->GetCoreNumAic(),
              chip->GetCoreNumAiv(), chip->GetCoreNumVector(), chip->GetLibApiWorkSpaceSize() >> 20,
              chip->CalcTschNumBlocks(7, 20, 40));
  chip->ReserveLocalMemory(ReservedSize::RESERVED_SIZE_16K);
  for (CoreMemType memory : {CoreMemType::UB, CoreMemType::L0_C, CoreMemType::BT}) {
    uint64_t size;
    chip->GetCoreMemSize(memory, size);
    std::printf(" %lu", size);
  }
}
""")
    assert run("--chip", "Ascend910B3", "platform.cpp").stdout == f"1 20 40 0 16 4 {176 * 1024 - 256} 131072 1024"
    assert run("platform.cpp", "Ascend310P3").stdout == f"0 8 8 7 2 4 {240 * 1024} 262144 0"
    unknown = run("platform.cpp", "Ascend9")
    assert (unknown.status, unknown.rules) == (3, ["api-error"])
