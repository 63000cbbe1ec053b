// The names that the vendor's compiler knows without any header.
#pragma once

#include <cstdint>

#include "foothill/abi.h"
#include "foothill/arch.h"
#include "foothill/float16.h"

// The engine reads a call's place from its return address, so wrappers must vanish even at -O0.
#define FOOTHILL_INLINE __attribute__((always_inline)) inline

#define __BLOCK_LOCAL__ __thread

using half = foothill::Float16<5>;
using bfloat16_t = foothill::Float16<8>;

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

#ifdef __NPU_ARCH__
extern __thread int64_t block_idx, block_num;  // the engine gives each core its own
#else
inline int64_t block_idx, block_num;  // the host's pass only needs device code to compile
#endif

namespace foothill {

#ifdef __NPU_ARCH__
extern const abi::Engine engine;
#else
inline abi::Engine engine;
#endif

// Returns the instruction, with any results that the engine has put into it.
template <class Instruction>
FOOTHILL_INLINE Instruction issue(const char* name, Instruction instruction) {
  engine.execute(Instruction::kOpcode, name, &instruction, sizeof instruction);
  return instruction;
}

constexpr abi::Pipe pipe_of(pipe_t pipe) {
  return pipe == PIPE_ALL ? abi::Pipe::ALL : pipe == PIPE_FIX ? abi::Pipe::FIX : static_cast<abi::Pipe>(pipe);
}

template <class T>
FOOTHILL_INLINE uint64_t bits_of(T value) {
  union {
    uint64_t bits;
    T value;
  } both{};
  both.value = value;
  return both.bits & ~uint64_t{0} >> (64 - 8 * sizeof(T));
}

template <class T>
FOOTHILL_INLINE T from_bits(uint64_t bits) {
  union {
    uint64_t bits;
    T value;
  } both{bits};
  return both.value;
}

__attribute__((noinline)) inline void trap(const char* failed_assertion = nullptr) {
  engine.trap(failed_assertion, __builtin_return_address(0));
}

}  // namespace foothill

FOOTHILL_INLINE void trap() { foothill::trap(); }
FOOTHILL_INLINE void pipe_barrier(pipe_t pipe) { foothill::engine.barrier(foothill::pipe_of(pipe)); }
FOOTHILL_INLINE void set_flag(pipe_t source, pipe_t destination, int id) {
  foothill::engine.set_flag(foothill::pipe_of(source), foothill::pipe_of(destination), id);
}
FOOTHILL_INLINE void wait_flag(pipe_t source, pipe_t destination, int id) {
  foothill::engine.wait_flag(foothill::pipe_of(source), foothill::pipe_of(destination), id);
}
// A card's cores signal each other through registers at this address. The engine's need none.
FOOTHILL_INLINE void set_ffts_base_addr(uint64_t) {}
FOOTHILL_INLINE int64_t get_block_idx() { return block_idx; }
FOOTHILL_INLINE int64_t get_block_num() { return block_num; }
