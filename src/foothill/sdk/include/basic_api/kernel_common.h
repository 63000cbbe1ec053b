// Who a core is, and small things that all of Ascend C uses.
#pragma once

#include <cstdint>
#include <type_traits>

#include "basic_api/kernel_operator_set_atomic_intf.h"
#include "foothill/builtins.h"
#include "foothill/mask.h"
#include "foothill/positions.h"
#include "foothill/print.h"

#define GM_ADDR __gm__ uint8_t*

// The driver reads these from a kernel's body.
#define KERNEL_TASK_TYPE_DEFAULT(type) __foothill_task_type__(type)
#define TILING_KEY_IS(key) (TILING_KEY_VAR == __foothill_tiling_key__(key))

#define TILING_KEY_VAR static_cast<uint64_t>(::foothill::engine.read_register(::foothill::abi::Register::kTilingKey))

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8, MAX_REPEAT_TIMES = 255;

FOOTHILL_INLINE int64_t GetBlockIdx() { return foothill::engine.read_register(foothill::abi::Register::kBlockIndex); }
FOOTHILL_INLINE int64_t GetBlockNum() { return foothill::engine.read_register(foothill::abi::Register::kBlockCount); }
FOOTHILL_INLINE int64_t GetSubBlockIdx() {
  return foothill::engine.read_register(foothill::abi::Register::kSubBlockIndex);
}
FOOTHILL_INLINE int64_t GetSubBlockNum() {
  return foothill::engine.read_register(foothill::abi::Register::kSubBlockCount);
}
FOOTHILL_INLINE int64_t GetTaskRatio() { return foothill::engine.read_register(foothill::abi::Register::kTaskRatio); }

// Each block starts with its core in the state that this call restores.
FOOTHILL_INLINE void InitSocState() { DisableDmaAtomic(), SetMaskNorm(), ResetMask(); }

FOOTHILL_INLINE void Trap() { foothill::trap(); }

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
