// The buffers and queues of a core's TPipe. Ids count from 1, so that 0 means "none".
#pragma once

#include <deque>
#include <vector>

#include "ordering.h"

namespace foothill::engine {

class Core;

class Queues {
 public:
  struct Buffer {
    enum class State : uint8_t { kFree, kHeld, kQueued };

    Memory memory;
    Range range;
    Origin created;
    State state = State::kFree;
    Origin changed{};  // the call that brought it into that state
    // The flag that the last EnQue or FreeTensor has set, and that the next DeQue or AllocTensor waits for.
    Pipe flag_source = Pipe::S, flag_destination = Pipe::S;
    int flag_id = -1;
  };

  explicit Queues(Core& core) : core_(core) {}

  uint32_t create(Origin origin, const abi::QueueShape& shape, uint32_t buffer_count, uint64_t bytes);
  abi::Buffer sole_buffer(Origin origin, uint32_t queue_id);
  abi::Buffer allocate(Origin origin, uint32_t queue_id);
  void enqueue(Origin origin, uint32_t queue_id, uint32_t buffer_id);
  abi::Buffer dequeue(Origin origin, uint32_t queue_id);
  void release(Origin origin, uint32_t queue_id, uint32_t buffer_id);
  uint32_t count(Origin origin, uint32_t queue_id, abi::QueueState which);

  // What ~TPipe does: waits for the flags of freed buffers, drains all pipes and forgets every buffer.
  void destroy(Origin origin);
  void consume_free_flags(Origin origin);
  void clear();

  // Accounts for memory that a LocalMemAllocator hands out.
  void reserve_static(Origin origin, Memory memory, Range range);

  const Buffer* find(uint32_t id) const { return id - 1 < buffers_.size() ? &buffers_[id - 1] : nullptr; }

 private:
  struct Queue {
    abi::QueueShape shape;
    uint32_t first_buffer, buffer_count, cursor;
    std::deque<uint32_t> queued;
  };

  Queue& queue(Origin origin, uint32_t id);
  Buffer& held(Origin origin, uint32_t id);
  abi::Buffer hand_out(Origin origin, uint32_t id);
  void signal(Origin origin, Buffer& buffer, Pipe source, Pipe destination);
  void await_signal(Origin origin, Buffer& buffer);
  [[noreturn]] void fail_exhausted(Origin origin, Memory memory, uint64_t needed);

  Core& core_;
  std::vector<Queue> queues_;
  std::vector<Buffer> buffers_;
  std::vector<std::pair<Memory, uint64_t>> sizes_;  // of all buffers, static ones too
  uint64_t used_[static_cast<int>(Memory::MAX)] = {};
};

}  // namespace foothill::engine
