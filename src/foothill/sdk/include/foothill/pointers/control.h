// Flags, barriers, and the registers that steer instructions.
#pragma once

#include "foothill/abi/cores.h"
#include "foothill/abi/cube.h"
#include "foothill/abi/dav_3510.h"
#include "foothill/abi/mask.h"
#include "foothill/pointers/operands.h"

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };

namespace foothill::pointers {

FOOTHILL_INLINE void notify(Name name, pipe_t pipe, pipe_t tpipe, int id) {
  issue(name, abi::OrderPipes{abi::OrderPipes::Action::kSet, pipe_of(pipe), pipe_of(tpipe), id});
}

FOOTHILL_INLINE void wait(Name name, pipe_t pipe, pipe_t tpipe, int id) {
  issue(name, abi::OrderPipes{abi::OrderPipes::Action::kWait, pipe_of(pipe), pipe_of(tpipe), id});
}

FOOTHILL_INLINE void barrier(Name name, pipe_t pipe) {
  issue(name, abi::OrderPipes{abi::OrderPipes::Action::kBarrier, pipe_of(pipe), pipe_of(pipe), 0});
}

FOOTHILL_INLINE void drain_all(Name name) { barrier(name, PIPE_ALL); }

// V and both copying pipes wait for `kPipe`. The scalar unit does not.
template <pipe_t kPipe>
FOOTHILL_INLINE void drain_copies(Name name, int id) {
  constexpr pipe_t kOther = kPipe == PIPE_MTE2 ? PIPE_MTE3 : PIPE_MTE2;
  notify(name, kPipe, kOther, id), notify(name, kPipe, PIPE_V, id);
  wait(name, kPipe, kOther, id), wait(name, kPipe, PIPE_V, id);
  barrier(name, kPipe);
}

template <abi::Mutex::Action kAction>
FOOTHILL_INLINE void use_mutex(Name name, pipe_t pipe, uint8_t mutex_id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {
  if (mode != ASC_LOCK_BLOCK) refuse(name, "ASC_LOCK_NON_BLOCK");
  issue(name, abi::Mutex{kAction, pipe_of(pipe), mutex_id});
}

FOOTHILL_INLINE void data_barrier(Name name, mem_dsb_t) { issue(name, abi::DataBarrier{}); }

template <uint8_t kMode>
FOOTHILL_INLINE void arrive(Name name, pipe_t pipe, uint16_t flag_id) {
  issue(name, abi::CrossCoreSet{kMode, pipe_of(pipe), flag_id});
}

FOOTHILL_INLINE void arrive_packed(Name name, pipe_t pipe, uint64_t config) {
  issue(name, abi::CrossCoreSet{static_cast<uint8_t>(config >> 4 & 3), pipe_of(pipe), uint16_t(config >> 8 & 15)});
}

// This chip stalls the whole core, whatever the pipe.
FOOTHILL_INLINE void await_cores(Name name, uint16_t flag_id) { issue(name, abi::CrossCoreWait{flag_id}); }
FOOTHILL_INLINE void await_cores(Name name, pipe_t, uint16_t flag_id) { await_cores(name, flag_id); }

template <bool kCounting>
FOOTHILL_INLINE void set_mask_mode(Name name) {
  issue(name, abi::SetMaskMode{kCounting});
}

FOOTHILL_INLINE void set_mask(Name name, uint64_t high, uint64_t low) {
  issue(name, abi::SetMask{{abi::Mask::Form::kLaneBits, {low, high}}});
}

template <abi::SetAtomic::Operation kOperation, class T = void>
FOOTHILL_INLINE void set_atomic(Name name) {
  issue(name, abi::SetAtomic{true, !std::is_void_v<T>, kOperation, type_of<T>});
}

template <class T>
FOOTHILL_INLINE void set_atomic_type(Name name) {
  issue(name, abi::SetAtomic{false, true, {}, type_of<T>});
}

FOOTHILL_INLINE void initialize(Name name) {
  issue(name, abi::OrderPipes{abi::OrderPipes::Action::kNone, {}, {}, 0});
  set_atomic<abi::SetAtomic::Operation::kNone>(name);
  set_mask_mode<false>(name), set_mask(name, ~uint64_t{0}, ~uint64_t{0});
}

FOOTHILL_INLINE abi::ReadRegisters registers(Name name) { return issue(name, abi::ReadRegisters{}); }

FOOTHILL_INLINE int64_t control(Name name) { return registers(name).control; }

FOOTHILL_INLINE void set_control(Name name, uint64_t config) {
  using Bits = abi::SetControl;
  uint64_t changed = control(name) ^ config;
  issue(name, abi::SetControl{config});
  if (changed >> Bits::kHf32 & 1) issue(name, abi::SetHf32{(config >> Bits::kHf32 & 1) != 0});
  if (changed >> Bits::kHf32Rounding & 1) issue(name, abi::SetHf32Rounding{(config >> Bits::kHf32Rounding & 1) != 0});
}

template <int kBit>
FOOTHILL_INLINE void set_control_bit(Name name, bool value) {
  set_control(name, (control(name) & ~(uint64_t{1} << kBit)) | uint64_t{value} << kBit);
}

template <int kBit, bool kValue>
FOOTHILL_INLINE void set_control_bit(Name name) {
  set_control_bit<kBit>(name, kValue);
}

FOOTHILL_INLINE void clean_line(Name name, const volatile void* dst) {
  issue(name, abi::CleanCache{reinterpret_cast<uint64_t>(dst), false});
}

FOOTHILL_INLINE void clean_cache(Name name) { issue(name, abi::CleanCache{0, true}); }

}  // namespace foothill::pointers
