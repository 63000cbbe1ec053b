#include "queues.h"

#include "core.h"

namespace foothill::engine {
namespace {

constexpr uint32_t kMaxBuffers = 64;

}  // namespace

using State = Queues::Buffer::State;

uint32_t Queues::create(Origin origin, const abi::QueueShape& shape, uint32_t buffer_count, uint64_t bytes) {
  if (shape.memory == Memory::GM || shape.memory == Memory::MAX) core_.fail("no_memory", origin.with(0), {});
  core_.require_range(origin, "num", buffer_count, 1, kMaxBuffers);
  core_.require_range(origin, "the number of buffers in the TPipe", buffers_.size() + buffer_count, 1, kMaxBuffers);
  bytes = round_up(bytes, kBlockBytes);
  uint64_t& used = used_[static_cast<int>(shape.memory)];
  queues_.push_back({shape, static_cast<uint32_t>(buffers_.size() + 1), buffer_count, 0, {}});
  for (uint32_t index = 0; index < buffer_count; ++index, used += bytes) {
    buffers_.push_back({shape.memory, {used, used + bytes}, origin});
    sizes_.emplace_back(shape.memory, bytes);
  }
  if (used > core_.capacity(shape.memory)) fail_exhausted(origin, shape.memory, used);
  return queues_.size();
}

void Queues::reserve_static(Origin origin, Memory memory, Range range) {
  if (range.start == 0) {  // a new allocator, which starts over
    sizes_.erase(std::remove_if(sizes_.begin(), sizes_.end(), [=](auto size) { return size.first == memory; }),
                 sizes_.end());
  }
  sizes_.emplace_back(memory, range.end - range.start);
  if (range.end > core_.capacity(memory)) fail_exhausted(origin, memory, range.end);
}

void Queues::fail_exhausted(Origin origin, Memory memory, uint64_t needed) {
  {
    std::string sizes;
    for (auto [where, bytes] : sizes_) sizes += where == memory ? std::to_string(bytes) + ' ' : "";
    core_.report(
        "exhausted", origin,
        {{"memory", memory}, {"needed", needed}, {"capacity", core_.capacity(memory)}, {"sizes", sizes.c_str()}});
  }
  core_.stop(origin.pc);
}

Queues::Queue& Queues::queue(Origin origin, uint32_t id) {
  if (id - 1 >= queues_.size()) core_.fail("no_init_buffer", origin, {});
  return queues_[id - 1];
}

Queues::Buffer& Queues::held(Origin origin, uint32_t id) {
  if (find(id) == nullptr) core_.fail("foreign_tensor", origin.with(0), {});
  Buffer& buffer = buffers_[id - 1];
  if (buffer.state != State::kHeld) {
    core_.fail("not_held", origin.with(0), {{"queued", buffer.state == State::kQueued}}, buffer.changed);
  }
  return buffer;
}

void Queues::signal(Origin origin, Buffer& buffer, Pipe source, Pipe destination) {
  buffer.changed = origin;
  buffer.flag_source = source, buffer.flag_destination = destination;
  buffer.flag_id = core_.flags.take_id(origin, source, destination);
  core_.flags.set(origin, source, destination, buffer.flag_id);
}

void Queues::await_signal(Origin origin, Buffer& buffer) {
  if (buffer.flag_id < 0) return;
  core_.flags.wait(origin, buffer.flag_source, buffer.flag_destination, buffer.flag_id);
  core_.flags.release_id(buffer.flag_source, buffer.flag_destination, buffer.flag_id);
  buffer.flag_id = -1;
}

abi::Buffer Queues::hand_out(Origin origin, uint32_t id) {
  Buffer& buffer = buffers_[id - 1];
  await_signal(origin, buffer);
  buffer.state = State::kHeld, buffer.changed = origin;
  return {id, static_cast<uint32_t>(buffer.range.start), static_cast<uint32_t>(buffer.range.end - buffer.range.start)};
}

abi::Buffer Queues::sole_buffer(Origin origin, uint32_t queue_id) {
  return hand_out(origin, queue(origin, queue_id).first_buffer);
}

abi::Buffer Queues::allocate(Origin origin, uint32_t queue_id) {
  Queue& from = queue(origin, queue_id);
  for (uint32_t tried = 0; tried < from.buffer_count; ++tried) {
    uint32_t id = from.first_buffer + from.cursor;
    from.cursor = (from.cursor + 1) % from.buffer_count;
    if (find(id)->state == State::kFree) return hand_out(origin, id);
  }
  core_.fail("no_free_buffer", origin, {{"buffers", from.buffer_count}}, find(from.first_buffer)->changed);
}

void Queues::enqueue(Origin origin, uint32_t queue_id, uint32_t buffer_id) {
  Queue& into = queue(origin, queue_id);
  Buffer& buffer = held(origin, buffer_id);
  if (into.queued.size() >= into.shape.depth) {
    core_.fail("queue_full", origin, {{"depth", into.shape.depth}}, find(into.queued.back())->changed);
  }
  buffer.state = State::kQueued;
  into.queued.push_back(buffer_id);
  signal(origin, buffer, into.shape.producer, into.shape.consumer);
}

abi::Buffer Queues::dequeue(Origin origin, uint32_t queue_id) {
  Queue& from = queue(origin, queue_id);
  if (from.queued.empty()) core_.fail("queue_empty", origin, {});
  uint32_t id = from.queued.front();
  from.queued.pop_front();
  return hand_out(origin, id);
}

void Queues::release(Origin origin, uint32_t queue_id, uint32_t buffer_id) {
  Queue& to = queue(origin, queue_id);
  Buffer& buffer = held(origin, buffer_id);
  buffer.state = State::kFree;
  signal(origin, buffer, to.shape.consumer, to.shape.producer);
}

uint32_t Queues::count(Origin origin, uint32_t queue_id, abi::QueueState which) {
  Queue& of = queue(origin, queue_id);
  if (which == abi::QueueState::kQueued) return of.queued.size();
  const Buffer* first = find(of.first_buffer);
  return std::count_if(first, first + of.buffer_count, [](const Buffer& each) { return each.state == State::kFree; });
}

void Queues::consume_free_flags(Origin origin) {
  for (Buffer& buffer : buffers_) {
    if (buffer.state == State::kFree) await_signal(origin, buffer);
  }
}

void Queues::destroy(Origin origin) {
  consume_free_flags(origin);
  core_.flags.barrier(origin, Pipe::ALL);
  core_.flags.release_all_ids();
  clear();
}

void Queues::clear() {
  queues_.clear(), buffers_.clear(), sizes_.clear();
  std::memset(used_, 0, sizeof used_);
}

}  // namespace foothill::engine
