// Lets the blocks of a kernel take turns in the order of their indices.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/cores.h"

namespace foothill {

FOOTHILL_INLINE void take_turns(const char* name, abi::TakeTurns::Action action,
                                const AscendC::GlobalTensor<int32_t>& global,
                                const AscendC::LocalTensor<int32_t>& local) {
  issue(name, abi::TakeTurns{global.operand().address, local.operand(), action});
}

}  // namespace foothill

namespace AscendC {

FOOTHILL_INLINE void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& gmWorkspace,
                                                   LocalTensor<int32_t>& ubWorkspace) {
  foothill::take_turns("InitDetermineComputeWorkspace", foothill::abi::TakeTurns::Action::kBegin, gmWorkspace,
                       ubWorkspace);
}

FOOTHILL_INLINE void WaitPreBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  foothill::take_turns("WaitPreBlock", foothill::abi::TakeTurns::Action::kWait, gmWorkspace, ubWorkspace);
}

FOOTHILL_INLINE void NotifyNextBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  foothill::take_turns("NotifyNextBlock", foothill::abi::TakeTurns::Action::kNotify, gmWorkspace, ubWorkspace);
}

}  // namespace AscendC
