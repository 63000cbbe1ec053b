// A core's pools, queues and buffers. pools.cpp makes them, queues.cpp moves them, and tensors.cpp checks their use.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/core.h"
#include "foothill/abi/library.h"

namespace foothill::engine {

// A flag that an EnQue or a FreeTensor has set, and that the next DeQue or AllocTensor waits for.
struct Signal {
  Pipe source, destination;
  int id = -1;
};

// Bytes that tensors may use: those of a queue or a TBuf, or a tensor's or an array's own.
struct Buffer {
  enum class Owner : uint8_t { kQueue, kTBuf, kAllocator, kAddress, kArray, kDynamicArray };
  enum class State : uint8_t { kFree, kHeld, kQueued };

  bool is_array() const { return owner >= Owner::kArray; }
  bool is_handed_out() const { return owner <= Owner::kAllocator; }
  abi::Buffer handle(uint32_t id) const {
    return {id, static_cast<uint32_t>(range.start), static_cast<uint32_t>(range.end - range.start)};
  }

  Owner owner;
  Memory memory;
  Range range;
  Origin created;
  State state = State::kHeld;
  Origin changed{};  // the call that brought it into that state
  uint32_t queue = 0, waiting_in = 0;
  Signal pending{};
  int forward_id = -1, backward_id = -1;  // a queue of depth 0 holds these for good
  int32_t tag = -1;
  bool retired = false;  // by a Reset or a Destroy of its pool, and not used since
  const char* array_name = "";
};

struct Queue {
  abi::QueueShape shape;
  uint32_t pool, first_buffer, buffer_count;
  bool in_place, signals_free;
  uint32_t cursor = 0, last_dequeued = 0;
  std::vector<uint32_t> waiting{};
};

// Buffers' sizes, for the finding that they do not fit.
using Sizes = std::vector<std::pair<Memory, uint64_t>>;

struct Pool {
  bool is_pipe = true, open = false;
  uint32_t buffer_limit = 64;
  Origin changed{};
  // As on a card, a Reset only rewinds `used_slots`, and a buffer lasts until a new one takes its slot.
  std::vector<uint32_t> slots{};
  size_t used_slots = 0;
  uint64_t next[kMemoryCount] = {};
  uint64_t l1_from_top = 0;
  Sizes sizes{};
  // Of a TBufPool.
  bool carved = false;
  Memory memory = Memory::MAX;
  Range range{};
};

struct Buffers {
  Buffer* find(uint32_t id) {
    auto found = buffers.find(id);
    return found == buffers.end() ? nullptr : &found->second;
  }

  std::unordered_map<uint32_t, Pool> pools;
  std::unordered_map<uint32_t, Queue> queues;
  std::unordered_map<uint32_t, Buffer> buffers;
  uint32_t last_id = 0;
};

Queue& find_queue(Core& core, Origin origin, uint32_t id);
void send_signal(Core& core, Origin origin, Buffer& buffer, Pipe source, Pipe destination, int own_id);
void await_signal(Core& core, Origin origin, Buffer& buffer);
[[noreturn]] void fail_exhausted(Core& core, Origin origin, Memory memory, uint64_t needed, const Sizes& sizes);

}  // namespace foothill::engine
