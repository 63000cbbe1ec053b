// The steps of a queue. After a mistake that a card survives, the queue goes on as the kernel meant it to.
#include "library/queues.h"

#include "library/buffers.h"

namespace foothill::engine {
namespace {

using Owner = Buffer::Owner;
using State = Buffer::State;

Buffer& buffer_of(Core& core, uint32_t id) { return *core.unit<Buffers>().find(id); }

// The buffer of the tensor that a step was given.
Buffer& given(Core& core, Origin origin, uint32_t id) {
  Buffer* buffer = core.unit<Buffers>().find(id);
  if (buffer == nullptr || buffer->queue == 0) core.fail("foreign_tensor", origin.with(0), {});
  return *buffer;
}

void change(Buffer& buffer, State state, Origin origin) {
  buffer.state = state, buffer.changed = origin, buffer.retired = false;
}

abi::Buffer hand_out(Core& core, Origin origin, uint32_t id) {
  Buffer& buffer = buffer_of(core, id);
  await_signal(core, origin, buffer);
  change(buffer, State::kHeld, origin);
  return buffer.handle(id);
}

void report_not_held(Core& core, Origin origin, const Buffer& buffer) {
  core.report("not_held", origin.with(0), {{"queued", buffer.state == State::kQueued}}, buffer.changed);
}

void enqueue_between(Core& core, Origin origin, uint32_t queue_id, uint32_t buffer_id, Pipe producer, Pipe consumer) {
  Queue& into = find_queue(core, origin, queue_id);
  Buffer& buffer = given(core, origin, buffer_id);
  if (buffer.state != State::kHeld) report_not_held(core, origin, buffer);
  if (buffer.state == State::kQueued) return;
  if (buffer.queue != queue_id) {
    bool works = buffer.memory == into.shape.memory && !into.in_place && buffer.forward_id < 0;
    core.report("wrong_queue", origin.with(0), {{"works", works}}, buffer.created);
    if (!works) core.stop(origin.pc);
  }
  if (!into.in_place && into.waiting.size() >= into.shape.depth) {
    const Buffer* last = into.waiting.empty() ? nullptr : core.unit<Buffers>().find(into.waiting.back());
    core.fail("queue_full", origin, {{"depth", into.shape.depth}}, last != nullptr ? last->changed : Origin{});
  }
  await_signal(core, origin, buffer);  // only a freed one has any
  if (!into.in_place) into.waiting.push_back(buffer_id);
  buffer.waiting_in = queue_id;
  change(buffer, State::kQueued, origin);
  send_signal(core, origin, buffer, producer, consumer, buffer.forward_id);
}

abi::Buffer dequeue_between(Core& core, Origin origin, uint32_t queue_id, Pipe producer, Pipe consumer) {
  Queue& from = find_queue(core, origin, queue_id);
  if (from.waiting.empty()) {  // with a depth of 1, a card gives the last tensor again
    const Buffer* last = from.shape.depth == 1 ? core.unit<Buffers>().find(from.last_dequeued) : nullptr;
    if (last == nullptr) core.fail("queue_empty", origin, {});
    core.report("queue_empty", origin, {}, last->changed);
    return last->handle(from.last_dequeued);
  }
  uint32_t id = from.last_dequeued = from.waiting.front();
  from.waiting.erase(from.waiting.begin());
  const Buffer& buffer = given(core, origin, id);
  const Signal& signal = buffer.pending;
  if (signal.id >= 0 && (signal.source != producer || signal.destination != consumer)) {
    core.fail("other_event", origin,
              {{"producer", producer},
               {"consumer", consumer},
               {"source", signal.source},
               {"destination", signal.destination}},
              buffer.changed);
  }
  return hand_out(core, origin, id);
}

void dequeue_in_place(Core& core, Origin origin, uint32_t queue_id, uint32_t buffer_id) {
  find_queue(core, origin, queue_id);
  const Buffer& buffer = given(core, origin, buffer_id);
  if (buffer.state != State::kQueued || buffer.waiting_in != queue_id) core.fail("queue_empty", origin, {});
  hand_out(core, origin, buffer_id);
}

void free_events(Core& core, Origin origin, uint32_t queue_id) {
  const Queue& queue = find_queue(core, origin, queue_id);
  for (uint32_t index = 0; index < queue.buffer_count; ++index) {
    Buffer& buffer = buffer_of(core, queue.first_buffer + index);
    if (buffer.state == State::kFree) await_signal(core, origin, buffer);
  }
}

void step(Core& core, Origin origin, abi::QueueStep& step) {
  using Action = abi::QueueStep::Action;
  switch (step.action) {
    case Action::kEnqueueBetween:
      return enqueue_between(core, origin, step.queue, step.buffer, step.producer, step.consumer);
    case Action::kDequeueBetween:
      step.result = dequeue_between(core, origin, step.queue, step.producer, step.consumer);
      return;
    case Action::kDequeueInPlace: return dequeue_in_place(core, origin, step.queue, step.buffer);
    case Action::kFreeEvents: return free_events(core, origin, step.queue);
  }
}

void user_tag(Core& core, Origin origin, abi::UserTag& tag) {
  Buffer& buffer = given(core, origin, tag.buffer);
  if (tag.sets) buffer.tag = tag.tag;
  tag.tag = buffer.tag;
}

const Handler<abi::QueueStep> step_handler{step, Chips::kAll};
const Handler<abi::UserTag> tag_handler{user_tag, Chips::kAll};

}  // namespace

Queue& find_queue(Core& core, Origin origin, uint32_t id) {
  auto& queues = core.unit<Buffers>().queues;
  auto found = queues.find(id);
  if (found == queues.end()) core.fail(id == 0 ? "no_init_buffer" : "buffers_gone", origin, {});
  return found->second;
}

void send_signal(Core& core, Origin origin, Buffer& buffer, Pipe source, Pipe destination, int own_id) {
  if (!core.has(source) || !core.has(destination)) return;
  buffer.pending = {source, destination, own_id >= 0 ? own_id : core.flags.take_id(origin, source, destination)};
  core.flags.set(origin, source, destination, buffer.pending.id);
}

void await_signal(Core& core, Origin origin, Buffer& buffer) {
  Signal& signal = buffer.pending;
  if (signal.id < 0) return;
  core.flags.wait(origin, signal.source, signal.destination, signal.id);
  if (buffer.forward_id < 0) core.flags.release_id(signal.source, signal.destination, signal.id);
  signal.id = -1;
}

abi::Buffer sole_buffer(Core& core, Origin origin, uint32_t queue_id) {
  uint32_t id = find_queue(core, origin, queue_id).first_buffer;
  return buffer_of(core, id).handle(id);
}

abi::Buffer allocate(Core& core, Origin origin, uint32_t queue_id) {
  Queue& from = find_queue(core, origin, queue_id);
  for (uint32_t tried = 0; tried < from.buffer_count; ++tried) {
    uint32_t id = from.first_buffer + from.cursor;
    from.cursor = (from.cursor + 1) % from.buffer_count;
    if (buffer_of(core, id).state == State::kFree) return hand_out(core, origin, id);
  }
  core.fail("no_free_buffer", origin, {{"buffers", from.buffer_count}}, buffer_of(core, from.first_buffer).changed);
}

void enqueue(Core& core, Origin origin, uint32_t queue_id, uint32_t buffer_id) {
  const abi::QueueShape& shape = find_queue(core, origin, queue_id).shape;
  enqueue_between(core, origin, queue_id, buffer_id, shape.producer, shape.consumer);
}

abi::Buffer dequeue(Core& core, Origin origin, uint32_t queue_id) {
  const abi::QueueShape& shape = find_queue(core, origin, queue_id).shape;
  return dequeue_between(core, origin, queue_id, shape.producer, shape.consumer);
}

void release(Core& core, Origin origin, uint32_t queue_id, uint32_t buffer_id) {
  const Queue& to = find_queue(core, origin, queue_id);
  Buffer& buffer = given(core, origin, buffer_id);
  if (buffer.owner != Owner::kQueue) return core.report("foreign_tensor", origin.with(0), {});
  if (buffer.state != State::kHeld) report_not_held(core, origin, buffer);
  if (buffer.state == State::kFree) return;
  if (buffer.state == State::kQueued) {
    auto& waiting = find_queue(core, origin, buffer.waiting_in).waiting;
    waiting.erase(std::remove(waiting.begin(), waiting.end(), buffer_id), waiting.end());
    await_signal(core, origin, buffer);
  }
  const Queue& own = find_queue(core, origin, buffer.queue);
  if (buffer.queue != queue_id) {  // a card sets this queue's event, and the buffer's own queue waits for its own
    bool works = own.shape.producer == to.shape.producer && own.shape.consumer == to.shape.consumer;
    core.report("wrong_queue", origin.with(0), {{"works", works && own.in_place == to.in_place}}, buffer.created);
  }
  change(buffer, State::kFree, origin);
  if (own.signals_free) send_signal(core, origin, buffer, own.shape.consumer, own.shape.producer, buffer.backward_id);
}

uint32_t count_buffers(Core& core, Origin origin, uint32_t queue_id, abi::QueueState which) {
  const Queue& of = find_queue(core, origin, queue_id);
  if (which == abi::QueueState::kQueued) return of.waiting.size();
  uint32_t idle = 0;
  for (uint32_t index = 0; index < of.buffer_count; ++index) {
    idle += buffer_of(core, of.first_buffer + index).state == State::kFree;
  }
  return idle;
}

}  // namespace foothill::engine
