// Who a core is, and what its counters say.
#pragma once

#include "basic_api/kernel_utils.h"
#include "foothill/abi/library.h"

namespace AscendC {

FOOTHILL_INLINE int64_t GetBlockIdx() { return foothill::engine.read_register(foothill::abi::Register::kBlockIndex); }
FOOTHILL_INLINE int64_t GetBlockNum() { return foothill::engine.read_register(foothill::abi::Register::kBlockCount); }
FOOTHILL_INLINE int64_t GetSubBlockIdx() {
  return foothill::engine.read_register(foothill::abi::Register::kSubBlockIndex);
}
FOOTHILL_INLINE int64_t GetSubBlockNum() {
  return foothill::engine.read_register(foothill::abi::Register::kSubBlockCount);
}
FOOTHILL_INLINE int64_t GetTaskRatio() { return foothill::engine.read_register(foothill::abi::Register::kTaskRatio); }
FOOTHILL_INLINE int64_t GetTaskRation() { return GetTaskRatio(); }

FOOTHILL_INLINE constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

// A guess: the manual only says to read it in hexadecimal, and the vendor calls these cores 220 and 310.
FOOTHILL_INLINE void GetArchVersion(uint32_t& coreVersion) { coreVersion = FOOTHILL_3510 ? 0x310 : 0x220; }

FOOTHILL_INLINE int64_t GetSystemCycle() {
  using foothill::abi::ReadCounter;
  return foothill::issue("GetSystemCycle", ReadCounter{ReadCounter::Counter::kSystemCycle}).value;
}
FOOTHILL_INLINE int64_t GetProgramCounter() {
  using foothill::abi::ReadCounter;
  return foothill::issue("GetProgramCounter", ReadCounter{ReadCounter::Counter::kProgram}).value;
}

FOOTHILL_INLINE void Trap() { foothill::trap(); }

}  // namespace AscendC
