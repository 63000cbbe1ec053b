// What the scalar unit of dav-3510 adds: mutexes between pipes, atomics in GM, and some constants.
#pragma once

#include "basic_api/kernel_common.h"
#include "foothill/abi/dav_3510.h"

namespace foothill {

template <class T>
FOOTHILL_INLINE T update_atomically(const char* name, abi::ScalarAtomic::Operation operation, T* address, T value,
                                    T expected = {}) {
  abi::ScalarAtomic call{operation, type_of<T>, reinterpret_cast<uint64_t>(address), bits_of(value), bits_of(expected)};
  return from_bits<T>(issue(name, call).old);
}

}  // namespace foothill

namespace AscendC {

using MutexID = uint8_t;

class Mutex {
  using Action = foothill::abi::Mutex::Action;

 public:
  template <pipe_t pipe>
  FOOTHILL_INLINE static void Lock(MutexID id) {
    static_assert(pipe != PIPE_ALL, "a mutex belongs to one pipe");
    foothill::issue("Lock", foothill::abi::Mutex{Action::kLock, foothill::pipe_of(pipe), id});
  }

  template <pipe_t pipe>
  FOOTHILL_INLINE static void Unlock(MutexID id) {
    static_assert(pipe != PIPE_ALL, "a mutex belongs to one pipe");
    foothill::issue("Unlock", foothill::abi::Mutex{Action::kUnlock, foothill::pipe_of(pipe), id});
  }
};

FOOTHILL_INLINE MutexID AllocMutexID() {
  return foothill::issue("AllocMutexID", foothill::abi::Mutex{foothill::abi::Mutex::Action::kAllocate, {}, 0}).id;
}

FOOTHILL_INLINE void ReleaseMutexID(MutexID id) {
  foothill::issue("ReleaseMutexID", foothill::abi::Mutex{foothill::abi::Mutex::Action::kRelease, {}, id});
}

// Each returns the old value.
template <class T>
FOOTHILL_INLINE T AtomicAdd(T* address, T value) {
  return foothill::update_atomically("AtomicAdd", foothill::abi::ScalarAtomic::Operation::kAdd, address, value);
}

template <class T>
FOOTHILL_INLINE T AtomicMax(T* address, T value) {
  return foothill::update_atomically("AtomicMax", foothill::abi::ScalarAtomic::Operation::kMax, address, value);
}

template <class T>
FOOTHILL_INLINE T AtomicMin(T* address, T value) {
  return foothill::update_atomically("AtomicMin", foothill::abi::ScalarAtomic::Operation::kMin, address, value);
}

template <class T>
FOOTHILL_INLINE T AtomicExch(T* address, T value) {
  return foothill::update_atomically("AtomicExch", foothill::abi::ScalarAtomic::Operation::kExchange, address, value);
}

template <class T>
FOOTHILL_INLINE T AtomicCas(T* address, T value1, T value2) {
  return foothill::update_atomically("AtomicCas", foothill::abi::ScalarAtomic::Operation::kCompareAndSwap, address,
                                     value2, value1);
}

template <int8_t startBit, int8_t endBit>
FOOTHILL_INLINE void ResetCtrlSpr() {
  SetCtrlSpr<startBit, endBit>(startBit == foothill::abi::ControlBit::kGovernsCasts);
}

FOOTHILL_INLINE constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
FOOTHILL_INLINE uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE + (g_coreType == AIV) * foothill::kFreedStackBytes; }
FOOTHILL_INLINE constexpr uint32_t GetVecLen() { return 256; }

// A delay, which changes no value.
template <int count = 1>
FOOTHILL_INLINE void Nop() {}

}  // namespace AscendC
