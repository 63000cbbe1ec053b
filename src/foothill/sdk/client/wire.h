// The messages between a client and the card. card/wire.py describes the same for the other end.
#pragma once

#include <cstddef>
#include <cstdint>

namespace foothill::wire {

constexpr uint32_t kVersion = 1;
constexpr uint32_t kExit = 0;  // the function id with which a process announces its normal end
constexpr size_t kMaxMessageBytes = 1 << 14;
constexpr size_t kMaxWords = 64;
constexpr size_t kMaxFrames = 10;

// Opens each connection. A process sends no token, but its /proc/self/mem and its standard error.
struct Hello {
  uint32_t version;
  uint32_t unused;
  uint64_t token;
};

// Answers a process, along with the file that backs the card's memory.
struct Welcome {
  uint32_t version;
  int32_t card_pid;
  uint64_t token;
  uint64_t reserved_start, reserved_size;
  uint64_t pinned_start, pinned_size, pinned_offset;
};

struct Request {
  uint32_t function;
  uint16_t word_count;
  uint16_t frame_count;
  uint64_t data[kMaxWords + kMaxFrames];  // the arguments, then the return addresses
};

enum class Kind : uint32_t { kValue, kText, kPrint };

struct Reply {
  Kind kind;
  uint32_t unused;
  uint64_t value;
  char text[kMaxMessageBytes - 16];
};

}  // namespace foothill::wire
