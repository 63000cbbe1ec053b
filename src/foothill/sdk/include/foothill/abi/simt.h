// The instructions of SIMT threads. Their opcodes start at 0xB00.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

struct Dimensions {
  uint32_t x, y, z;
};

// Runs `body(closure)` once for each thread of the core's block.
struct RunThreads {
  static constexpr uint32_t kOpcode = 0xB00;

  void (*body)(const void* closure);
  const void* closure;
  bool whole_kernel;  // then the launch gives the `threads`, and the core does nothing else
  Dimensions threads;
  // The engine keeps the built-in variables current.
  Dimensions *thread_index, *block_index, *block_dimensions, *grid_dimensions;
};

// The compiler may copy a call into several branches, so threads know each other's place by its `line`.
struct SyncThreads {
  static constexpr uint32_t kOpcode = 0xB01;

  uint32_t line;
};

// What the active lanes of a warp do together.
struct WarpCall {
  static constexpr uint32_t kOpcode = 0xB02;
  enum class Operation : uint8_t { kBlockFence, kFence, kBallot, kShuffle, kUp, kDown, kXor, kReduce, kEndLap };

  Operation operation;
  uint32_t line;
  uint64_t value;  // and then the result. A ballot's has the active lanes in its upper half.
  uint32_t argument;
  int32_t width;
  uint64_t (*combine)(uint64_t left, uint64_t right);
};

struct ThreadAtomic {
  static constexpr uint32_t kOpcode = 0xB03;

  uint64_t address;
  uint32_t size;
  bool replaces;  // as an exchange does, and a sum does not
  uint64_t (*update)(uint64_t old, uint64_t operand, uint64_t expected);
  uint64_t operand, expected;
  uint64_t old;
};

// The thread's next read gets past the data cache, which makes it a poll.
struct DropThreadCache {
  static constexpr uint32_t kOpcode = 0xB04;

  uint64_t address;  // of the one line, or 0
};

struct ExceedBounds {
  static constexpr uint32_t kOpcode = 0xB05;

  uint32_t count, most;
};

}  // namespace foothill::abi
