// Filling global memory with one value.
#pragma once

#include "basic_api/kernel_operator_block_sync_intf.h"
#include "basic_api/kernel_operator_data_copy_intf.h"
#include "basic_api/kernel_operator_vec_duplicate_intf.h"
#include "basic_api/kernel_tpipe.h"

namespace foothill::copies {

// As on a card, the value passes through the UB that no buffer has yet. So what uses those bytes next has to wait
// for MTE3, and is a pipe race if it does not.
template <class T>
FOOTHILL_INLINE void fill(const char* name, const AscendC::GlobalTensor<T>& target, uint64_t count, T value,
                          uint32_t scratch_bytes) {
  using namespace AscendC;
  if (g_coreType == AIC) return;
  LocalTensor<T> scratch;
  PopStackBuffer<T, TPosition::LCM>(scratch);
  uint32_t step = scratch.GetSize() < scratch_bytes / sizeof(T) ? scratch.GetSize() : scratch_bytes / sizeof(T);
  if (step == 0) trap("UB has room left for the value");
  Duplicate(scratch, value, step);
  int32_t flag = engine.event_id(abi::EventAction::kPeek, abi::Pipe::V, abi::Pipe::MTE3, 0);
  SetFlag<HardEvent::V_MTE3>(flag), WaitFlag<HardEvent::V_MTE3>(flag);
  for (uint64_t done = 0; done < count; done += step) {
    int64_t bytes = (count - done < step ? count - done : step) * sizeof(T);
    issue(name, abi::CopyPadded{ends(target[done], scratch), {1, bytes, 0, 0}, {}});
  }
}

}  // namespace foothill::copies

namespace AscendC {

template <class T>
FOOTHILL_INLINE void Fill(GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, T value) {
  foothill::copies::fill("Fill's copy", gmWorkspaceAddr, size, value, MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE);
  PipeBarrier<PIPE_MTE3>();
}

// Fill's older name.
template <class T>
FOOTHILL_INLINE void InitGlobalMemory(GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, T value) {
  foothill::copies::fill("InitGlobalMemory's copy", gmWorkspaceAddr, size, value,
                         MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE);
  PipeBarrier<PIPE_MTE3>();
}

// Unlike Fill, it does not make later stores wait.
template <class T>
FOOTHILL_INLINE void InitOutput(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, T value = 0) {
  foothill::copies::fill("InitOutput's copy", gmWorkspaceAddr, size, value, MAX_REPEAT_TIMES * ONE_BLK_SIZE);
}

}  // namespace AscendC
