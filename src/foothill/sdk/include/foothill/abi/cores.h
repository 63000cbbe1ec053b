// Instructions through which cores work together. Their opcodes start at 0x600.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

struct SetAtomic {
  static constexpr uint32_t kOpcode = 0x600;
  enum class Operation : uint8_t { kNone, kAdd, kMax, kMin };

  bool sets_operation, sets_type;
  Operation operation;
  Type type;
};

struct CrossCoreSet {
  static constexpr uint32_t kOpcode = 0x601;

  uint8_t mode;
  Pipe pipe;
  uint16_t id;
};

struct CrossCoreWait {
  static constexpr uint32_t kOpcode = 0x602;

  uint16_t id;
  uint8_t mode = 0;  // dav-2201 ignores these two
  Pipe pipe = Pipe::S;
};

struct SyncAll {
  static constexpr uint32_t kOpcode = 0x603;

  bool one_kind;  // of core, or else both
};

// The next four work through a workspace at `global`. With `by_block`, it has room for one core of each block.
struct SoftSyncAll {
  static constexpr uint32_t kOpcode = 0x604;

  uint64_t global;
  Operand local;
  bool by_block;
  int32_t used_cores;
};

struct FlipFlag {
  static constexpr uint32_t kOpcode = 0x605;

  uint64_t global;
  Operand local;
  bool by_block, raises;
  int32_t core, event;
};

struct TakeTurns {
  static constexpr uint32_t kOpcode = 0x606;
  enum class Action : uint8_t { kBegin, kWait, kNotify };

  uint64_t global;
  Operand local;
  Action action;
};

struct GroupBarrier {
  static constexpr uint32_t kOpcode = 0x607;

  uint64_t global;
  bool arrives;
  uint32_t arrive_size, wait_size, index;
  uint32_t rounds;  // that the other side must have finished
};

struct CleanCache {
  static constexpr uint32_t kOpcode = 0x608;

  uint64_t address;
  bool entire;
};

struct DataBarrier {
  static constexpr uint32_t kOpcode = 0x609;
};

}  // namespace foothill::abi
