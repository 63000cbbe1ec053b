// The messages between a client and the card. card/wire.py describes the same for the other end.
#pragma once

#include <cstddef>
#include <cstdint>

namespace foothill::wire {

constexpr uint32_t kVersion = 1;

// Function ids that belong to no C function.
constexpr uint32_t kExit = 0;      // the process is about to end normally
constexpr uint32_t kReturned = 1;  // the function that the card asked for has returned this word
constexpr uint32_t kServe = 2;     // this thread is the card's to make calls on
constexpr uint32_t kFault = 3;     // this thread touched a reserved address; the words are it and whether it wrote
constexpr uint32_t kHandles = 4;   // asks for a block of handles to give out, and gets the first
constexpr uint32_t kPosted = 5;    // gets no answer; the word numbers the batch, and its posts follow

constexpr size_t kHandlesInBlock = 1 << 12;
constexpr size_t kHandleStep = 16;
constexpr size_t kMaxArrays = 3;
constexpr size_t kMaxMessageBytes = 1 << 14;
constexpr size_t kMaxWords = 64;
constexpr size_t kMaxFrames = 10;
constexpr size_t kMaxScriptBytes = 1024;
constexpr size_t kServiceCount = 9;

// Opens each connection. A process sends no token, but its /proc/self/mem and its standard error.
struct Hello {
  uint32_t version;
  uint32_t thread_id;
  uint64_t token;
  uint64_t services[kServiceCount];  // functions that the card may ask this process to call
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
  // The arguments, then the return addresses, and in the rest of the message the Python caller's "PATH:LINE".
  uint64_t data[kMaxWords + kMaxFrames + kMaxScriptBytes / 8];
};

// A request follows it, and then the content of its arrays.
struct Post {
  uint64_t handle;  // that the caller was given, if any
  uint16_t request_bytes;
  uint16_t array_bytes[kMaxArrays];
};

// The last two are not yet the answer. For kInvoke, the value is a function, and the text its six arguments.
enum class Kind : uint32_t { kValue, kText, kPrint, kInvoke };

struct Reply {
  Kind kind;
  uint32_t unused;
  uint64_t value;
  char text[kMaxMessageBytes - 16];
};

}  // namespace foothill::wire
