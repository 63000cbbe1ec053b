#include <numeric>

#include "tikicpulib.h"

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, int32_t tiling);
extern "C" __global__ __aicore__ void greet();

int main(int, char** arguments) {
  std::string scenario = arguments[1];
  constexpr int kCount = 64;
  auto* x = static_cast<int32_t*>(AscendC::GmAlloc(kCount * sizeof(int32_t)));
  auto* y = static_cast<int32_t*>(AscendC::GmAlloc(kCount * sizeof(int32_t)));
  if (scenario == "modes") {
    ICPU_RUN_KF(greet, 1);
    for (auto mode : {KernelMode::AIC_MODE, KernelMode::MIX_AIC_1_1, KernelMode::MIX_MODE}) {
      AscendC::SetKernelMode(mode);
      ICPU_RUN_KF([] { greet(); }, 1);
    }
    return 0;
  }
  if (scenario != "unwritten") std::iota(x, x + kCount, 0);
  if (scenario == "freed") AscendC::GmFree(x);
  if (scenario == "no-kernel") ICPU_RUN_KF([] {}, 1);
  ICPU_SET_TILING_KEY(scenario == "race");
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_RUN_KF(twice, scenario == "overrun" ? 3 : 2, (uint8_t*)x, (uint8_t*)y, kCount / 2);  // launches
  std::printf("%d\n", std::accumulate(y, y + kCount, 0));
  if (scenario != "freed") AscendC::GmFree(x);
  AscendC::GmFree(y);
}
