// Ordering between cores.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/cores.h"

namespace AscendC {

template <uint8_t modeId, pipe_t pipe>
FOOTHILL_INLINE void CrossCoreSetFlag(uint16_t flagId) {
  foothill::issue("CrossCoreSetFlag", foothill::abi::CrossCoreSet{modeId, foothill::pipe_of(pipe), flagId});
}

// dav-2201 stalls the whole core, whatever the mode and the pipe.
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
FOOTHILL_INLINE void CrossCoreWaitFlag(uint16_t flagId) {
  foothill::issue(
      "CrossCoreWaitFlag",
      foothill::abi::CrossCoreWait{flagId, modeId, FOOTHILL_3510 ? foothill::pipe_of(pipe) : foothill::abi::Pipe::S});
}

template <bool isAIVOnly = true>
FOOTHILL_INLINE void SyncAll() {
  foothill::issue("SyncAll", foothill::abi::SyncAll{isAIVOnly});
}

template <bool isAIVOnly = true>
FOOTHILL_INLINE void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
                             int32_t usedCores = 0) {
  foothill::issue("SyncAll", foothill::abi::SoftSyncAll{gmWorkspace.operand().address, ubWorkspace.operand(), isAIVOnly,
                                                        usedCores});
}

template <bool isAIVOnly = true>
FOOTHILL_INLINE void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
                           int32_t blockIdx, int32_t eventID) {
  foothill::issue("IBSet", foothill::abi::FlipFlag{gmWorkspace.operand().address, ubWorkspace.operand(), isAIVOnly,
                                                   true, blockIdx, eventID});
}

template <bool isAIVOnly = true>
FOOTHILL_INLINE void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
                            int32_t blockIdx, int32_t eventID) {
  foothill::issue("IBWait", foothill::abi::FlipFlag{gmWorkspace.operand().address, ubWorkspace.operand(), isAIVOnly,
                                                    false, blockIdx, eventID});
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier {
  static_assert(pipeMode == PipeMode::MTE3_MODE, "a GroupBarrier takes PipeMode::MTE3_MODE only");

 public:
  FOOTHILL_INLINE GroupBarrier(uint8_t* groupWorkspace, uint32_t arriveSizeIn, uint32_t waitSizeIn)
      : workspace_(reinterpret_cast<uint64_t>(groupWorkspace)), arrive_size_(arriveSizeIn), wait_size_(waitSizeIn) {}

  FOOTHILL_INLINE void Arrive(uint32_t arriveIndex) {
    foothill::issue("Arrive",
                    foothill::abi::GroupBarrier{workspace_, true, arrive_size_, wait_size_, arriveIndex, rounds_++});
    arrived_ = true;
  }
  FOOTHILL_INLINE void Wait(uint32_t waitIndex) {
    rounds_ += !arrived_, arrived_ = false;
    foothill::issue("Wait",
                    foothill::abi::GroupBarrier{workspace_, false, arrive_size_, wait_size_, waitIndex, rounds_});
  }
  FOOTHILL_INLINE uint64_t GetWorkspaceLen() const {
    return uint64_t{512} * (arrive_size_ > wait_size_ ? arrive_size_ : wait_size_);
  }

 private:
  uint64_t workspace_;
  uint32_t arrive_size_, wait_size_, rounds_ = 0;
  bool arrived_ = false;
};

// These let the kernels that were fused into a SuperKernel overlap. In any other kernel a card skips them too.
template <pipe_t AIV_PIPE = PIPE_MTE3, pipe_t AIC_PIPE = PIPE_FIX, bool FORCE = false>
FOOTHILL_INLINE void SetNextTaskStart() {
  static_assert(!FORCE, "unsupported: Foothill lacks SuperKernels");
}
template <bool FORCE = false>
FOOTHILL_INLINE void WaitPreTaskEnd() {
  static_assert(!FORCE, "unsupported: Foothill lacks SuperKernels");
}

}  // namespace AscendC
