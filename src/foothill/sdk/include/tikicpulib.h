// CPU debugging: the host uses global memory directly, and launches kernels without a device or a stream.
#pragma once

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

#include "foothill/marks.h"
// The other headers use the marks.
#include "basic_api/kernel_common.h"
#include "foothill/cpu_debug.h"
#include "foothill/pending_launch.h"
#include "securec.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

__attribute__((visibility("default"))) inline uint64_t g_tilingKey = 0;

namespace foothill {

__attribute__((visibility("default"))) inline int32_t kernel_mode = FOOTHILL_KERNEL_MODE_UNSET;

inline int run_on_cpu(const void* binary, const char* signature, uint32_t blocks, void*, const void* arguments,
                      size_t size) {
  return foothillRunOnCpu(binary, signature, blocks, arguments, size, kernel_mode, g_tilingKey);
}

}  // namespace foothill

namespace AscendC {

using ::GmAlloc;
using ::GmFree;

inline void SetKernelMode(KernelMode mode) { foothill::kernel_mode = static_cast<int32_t>(mode); }

// The function is a kernel, or calls one.
template <class Function, class... Arguments>
void RunKernelFunctionOnCpu(Function function, const char* name, unsigned numBlocks, Arguments... arguments) {
  constexpr int kNoLaunch = -1;
  foothill::Launch pending(numBlocks);
  pending.result = kNoLaunch;
  foothill::Launch::detour = foothill::run_on_cpu;
  function(arguments...);
  foothill::Launch::detour = nullptr;
  if (pending.result == kNoLaunch) foothillNoKernelRan(name);
}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) static_cast<void>(g_tilingKey = (key))
#define ICPU_RUN_KF(function, numBlocks, ...) \
  ::AscendC::RunKernelFunctionOnCpu(function, #function, numBlocks, ##__VA_ARGS__)
