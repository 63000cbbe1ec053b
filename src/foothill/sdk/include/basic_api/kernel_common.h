// Small things that all of Ascend C uses.
#pragma once

#include <cstdint>
#include <type_traits>

#include "basic_api/kernel_operator_set_atomic_intf.h"
#include "basic_api/kernel_operator_swap_mem_intf.h"
#include "basic_api/kernel_operator_sys_var_intf.h"
#include "foothill/abi/cube.h"
#include "foothill/builtins.h"
#include "foothill/mask.h"
#include "foothill/positions.h"
#include "foothill/print.h"
#include "utils/debug/asc_assert.h"

#if FOOTHILL_3510
#include "foothill/abi/dav_3510.h"
#endif

#define GM_ADDR __gm__ uint8_t*
#define UB_ADDR __ubuf__ uint8_t*

// The driver reads these from a kernel's body.
#define KERNEL_TASK_TYPE_DEFAULT(type) __foothill_task_type__(type)
#define TILING_KEY_IS(key) (TILING_KEY_VAR == __foothill_tiling_key__(key))

#define TILING_KEY_VAR static_cast<uint64_t>(::foothill::engine.read_register(::foothill::abi::Register::kTilingKey))

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

// Each block starts with its core in the state that this call restores.
FOOTHILL_INLINE void InitSocState() {
  DisableDmaAtomic(), SetMaskNorm(), ResetMask();
#if defined(__DAV_CUBE__) && __NPU_ARCH__ == 2201
  foothill::issue("InitSocState", foothill::abi::SetWindowBoundary{0});
  foothill::issue("InitSocState", foothill::abi::SetWindowPadding{0});
#elif FOOTHILL_3510
  foothill::issue("InitSocState", foothill::abi::SetWindowPadding{0});
  foothill::issue("InitSocState", foothill::abi::SetCopyLoops{false, 1, 1, 0, 0, 0, 0});
  foothill::issue("InitSocState", foothill::abi::SetCopyLoops{true, 1, 1, 0, 0, 0, 0});
  SetCtrlSpr<53, 53>(0), SetCtrlSpr<59, 59>(0), SetCtrlSpr<60, 60>(1);
#endif
}

}  // namespace AscendC

#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif

#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
