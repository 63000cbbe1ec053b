// Instructions that manage a core's buffers, and those that print. Their opcodes start at 0x500.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

// A pool is what buffers are taken from: a TPipe, or a TBufPool.
struct OpenPool {
  static constexpr uint32_t kOpcode = 0x500;

  uint32_t pool;  // 0 for a new one, whose id is the result
  bool is_pipe;
  uint32_t buffer_limit;
};

struct ClosePool {
  static constexpr uint32_t kOpcode = 0x501;
  enum class How : uint8_t { kReset, kDestroy, kDestroyWithoutBarrier, kEndOfLife };

  uint32_t pool;
  How how;
};

// Gives a TBufPool the next bytes of `parent`, or else the same ones as `shared` has.
struct CarvePool {
  static constexpr uint32_t kOpcode = 0x502;

  uint32_t pool, parent, shared;
  Memory memory;
  uint32_t bytes;
  uint32_t offset = 0;  // the result
};

struct CreateQueue {
  static constexpr uint32_t kOpcode = 0x503;
  enum class Kind : uint8_t { kTBuf, kQueue, kInPlace };
  // Given buffers are placed later. Those of TSCM come from the top of L1, for each vector core or for both at once.
  enum class Placement : uint8_t { kNext, kGiven, kTopForEach, kTopForAll };

  uint32_t pool;
  QueueShape shape;
  Kind kind;
  Placement placement;
  uint32_t buffer_count, bytes;
  uint32_t queue = 0;  // the result
};

struct PlaceBuffer {
  static constexpr uint32_t kOpcode = 0x504;

  uint32_t queue, index;
  uint64_t offset, bytes;
};

// The steps of a queue that Engine lacks.
struct QueueStep {
  static constexpr uint32_t kOpcode = 0x505;
  enum class Action : uint8_t { kEnqueueBetween, kDequeueBetween, kDequeueInPlace, kFreeEvents };

  Action action;
  uint32_t queue, buffer = 0;
  Pipe producer = {}, consumer = {};
  Buffer result = {};
};

// Makes a tensor known that no pool holds.
struct DeclareTensor {
  static constexpr uint32_t kOpcode = 0x506;
  enum class Source : uint8_t { kAddress, kAllocator, kRestOfPool };

  Source source;
  Memory memory;
  uint32_t offset;
  uint64_t bytes;
  uint32_t pool = 0;
  Buffer result = {};
};

struct UserTag {
  static constexpr uint32_t kOpcode = 0x507;

  uint32_t buffer;
  bool sets;
  int32_t tag;
};

// SetValue of an int4b_t, which leaves the other half of the byte alone.
struct SetHalfByte {
  static constexpr uint32_t kOpcode = 0x508;

  Operand operand;
  bool high;
  uint8_t value;
};

// A limit that only a header knows.
struct RequireRange {
  static constexpr uint32_t kOpcode = 0x509;

  const char* field;
  int64_t value, least, most;
};

struct ReadCounter {
  static constexpr uint32_t kOpcode = 0x50a;
  enum class Counter : uint8_t { kSystemCycle, kProgram };

  Counter counter;
  int64_t value = 0;
};

struct Print {
  static constexpr uint32_t kOpcode = 0x510;

  const char* format;
  const Printed* arguments;
  uint32_t count;
};

struct FailAssertion {
  static constexpr uint32_t kOpcode = 0x511;

  const char *condition, *file;
  uint32_t line;
  const char* format;
  const Printed* arguments;
  uint32_t count;
};

struct Dump {
  static constexpr uint32_t kOpcode = 0x512;
  enum class Style : uint8_t { kCard, kRowsOfBlocks };

  Operand source;  // one in GM may be any pointer
  Type type;
  Style style;
  uint32_t description, count;
  uint32_t dims = 0, shape[8] = {};
};

struct PrintTimeStamp {
  static constexpr uint32_t kOpcode = 0x513;

  uint32_t description;
};

}  // namespace foothill::abi
