// TPipe and TBufPool: where buffers are placed, and what a Reset or a Destroy does with them.
#include <utility>

#include "library/arrays.h"
#include "library/buffers.h"

namespace foothill::engine {
namespace {

using How = abi::ClosePool::How;
using Kind = abi::CreateQueue::Kind;
using Placement = abi::CreateQueue::Placement;
using State = Buffer::State;

constexpr int kLoadFlags = 3;              // of M_MTE1, which a TPipe sets on a cube core for the first loads of Matmul
constexpr uint64_t kL1MessageBytes = 128;  // at the top of L1, above TSCM

// Pool 0 is a TPipe whose constructor never ran: that of an older image, or a global one.
Pool& find_pool(Core& core, uint32_t id) { return core.unit<Buffers>().pools[id]; }

uint64_t& next_in(Pool& pool, Memory memory) { return pool.next[static_cast<int>(memory)]; }

void require_memory(Core& core, Origin origin, Memory memory) {
  if (memory == Memory::GM || memory >= Memory::MAX) core.fail("no_memory", origin.with(0), {});
}

// A card lets both pass: a second TPipe and a TBufPool without bytes start at address 0.
void check_usable(Core& core, Origin origin, Pool& pool, Memory memory) {
  require_memory(core, origin, memory);
  if (pool.is_pipe) {
    for (auto& [id, other] : core.unit<Buffers>().pools) {
      if (other.open && &other != &pool && next_in(other, memory) != 0)
        core.report("two_pipes", origin, {}, other.changed);
    }
  } else if (!pool.carved) {
    bool was_reset = pool.memory != Memory::MAX, in_place = was_reset && pool.range.start == 0;
    core.report("no_init_pool", origin, {{"was_reset", was_reset}, {"in_place", in_place}}, pool.changed);
    pool.carved = true;
    if (!in_place) pool.memory = memory, pool.range = {0, core.capacity(memory)};
  } else if (pool.memory != memory) {
    core.fail("pool_elsewhere", origin.with(0), {{"memory", memory}, {"pool_memory", pool.memory}}, pool.changed);
  }
}

void check_fits(Core& core, Origin origin, const Pool& pool, Memory memory, uint64_t end) {
  uint64_t needed = end + (memory == Memory::L1 ? pool.l1_from_top : 0);
  if (!pool.is_pipe && end > pool.range.end) {
    core.report("pool_exhausted", origin,
                {{"needed", end - pool.range.start}, {"capacity", pool.range.end - pool.range.start}}, pool.changed);
    if (needed > core.capacity(memory)) core.stop(origin.pc);
  }
  if (needed > core.capacity(memory)) fail_exhausted(core, origin, memory, needed, pool.sizes);
}

// Returns the offset of the first of `count` pieces.
uint64_t take(Core& core, Origin origin, Pool& pool, Memory memory, uint32_t count, uint64_t bytes) {
  uint64_t start = next_in(pool, memory) = std::max(next_in(pool, memory), first_free_byte(core, memory));
  check_beside_arrays(core, origin, memory, {start, start + count * bytes});
  if (bytes != 0) pool.sizes.insert(pool.sizes.end(), count, {memory, bytes});
  check_fits(core, origin, pool, memory, next_in(pool, memory) += count * bytes);
  return start;
}

uint64_t take_from_top(Core& core, Origin origin, Pool& pool, uint32_t count, uint64_t bytes, bool for_each) {
  uint64_t shares = for_each ? core.read_register(abi::Register::kTaskRatio) : 1;
  uint64_t share = for_each ? core.read_register(abi::Register::kSubBlockIndex) : 0;
  pool.l1_from_top = std::max(pool.l1_from_top, kL1MessageBytes) + shares * count * bytes;
  pool.sizes.insert(pool.sizes.end(), shares * count, {Memory::L1, bytes});
  check_fits(core, origin, pool, Memory::L1, next_in(pool, Memory::L1));
  return core.capacity(Memory::L1) - pool.l1_from_top + share * count * bytes;
}

// A queue goes with any of its buffers, so that those of a queue that is found are all there.
void forget(Buffers& all, uint32_t buffer_id) {
  all.queues.erase(all.find(buffer_id)->queue);
  all.buffers.erase(buffer_id);
}

Buffer& add_buffer(Buffers& all, Pool& pool, const Buffer& buffer) {
  uint32_t id = ++all.last_id;
  if (pool.used_slots == pool.slots.size()) {
    pool.slots.push_back(id);
  } else {
    forget(all, std::exchange(pool.slots[pool.used_slots], id));
  }
  ++pool.used_slots;
  return all.buffers.emplace(id, buffer).first->second;
}

void create(Core& core, Origin origin, abi::CreateQueue& recipe) {
  Buffers& all = core.unit<Buffers>();
  Pool& pool = find_pool(core, recipe.pool);
  auto [memory, producer, consumer, depth] = recipe.shape;
  uint32_t count = recipe.buffer_count;
  check_usable(core, origin, pool, memory);
  core.require_range(origin, "num", count, 1, pool.buffer_limit);
  core.require_range(origin, pool.is_pipe ? "the number of buffers in the TPipe" : "the number of buffers in the pool",
                     pool.used_slots + count, 1, pool.buffer_limit);
  bool given = recipe.placement == Placement::kGiven, from_top = !given && recipe.placement != Placement::kNext;
  uint64_t bytes = given ? 0 : round_up(recipe.bytes, kBlockBytes), start = 0;
  if (from_top && pool.is_pipe) {
    start = take_from_top(core, origin, pool, count, bytes, recipe.placement == Placement::kTopForEach);
  } else if (!given) {
    start = take(core, origin, pool, memory, count, bytes);
  }

  recipe.queue = ++all.last_id;
  bool in_place = recipe.kind == Kind::kInPlace, plain = recipe.kind == Kind::kTBuf;
  bool signals_free = !from_top || producer == Pipe::MTE2;  // from UB to TSCM, Matmul's messages do that
  all.queues.emplace(recipe.queue, Queue{recipe.shape, recipe.pool, all.last_id + 1, count, in_place, signals_free});
  for (uint32_t index = 0; index < count; ++index, start += bytes) {
    Buffer& buffer = add_buffer(all, pool,
                                {plain ? Buffer::Owner::kTBuf : Buffer::Owner::kQueue,
                                 memory,
                                 {start, start + bytes},
                                 origin,
                                 plain ? State::kHeld : State::kFree,
                                 {},
                                 recipe.queue});
    if (core.recorder) core.recorder->note_buffer(memory, buffer.range, origin);
    if (in_place && core.has(producer) && core.has(consumer)) {
      buffer.forward_id = core.flags.take_id(origin, producer, consumer);
      buffer.backward_id = core.flags.take_id(origin, consumer, producer);
      send_signal(core, origin, buffer, consumer, producer, buffer.backward_id);
    }
  }
}

void place(Core& core, Origin origin, const abi::PlaceBuffer& placing) {
  const Queue& queue = find_queue(core, origin, placing.queue);
  Memory memory = queue.shape.memory;
  core.require_range(origin, "index", placing.index, 0, queue.buffer_count - 1);
  core.require_range(origin, "the buffer's address", placing.offset, 0, core.capacity(memory));
  core.require_range(origin, "the buffer's length", placing.bytes, 0, core.capacity(memory));
  Pool& pool = find_pool(core, queue.pool);
  Range range{placing.offset, placing.offset + round_up(placing.bytes, kBlockBytes)};
  check_fits(core, origin, pool, memory, range.end);
  core.unit<Buffers>().find(queue.first_buffer + placing.index)->range = range;
  if (core.recorder) core.recorder->note_buffer(memory, range, origin);
}

void carve(Core& core, Origin origin, abi::CarvePool& carving) {
  Pool &pool = find_pool(core, carving.pool), &parent = find_pool(core, carving.parent);
  if (pool.is_pipe) core.fail("pool_without_init", origin.with(0), {});
  uint64_t bytes = round_up(carving.bytes, kBlockBytes);
  if (carving.shared != 0) {
    Pool& shared = find_pool(core, carving.shared);
    check_usable(core, origin, shared, carving.memory);
    check_fits(core, origin, shared, carving.memory, shared.range.start + bytes);
    pool.range = shared.range;
  } else {
    check_usable(core, origin, parent, carving.memory);
    uint64_t start = take(core, origin, parent, carving.memory, 1, bytes);
    pool.range = {start, start + bytes};
  }
  pool.carved = true, pool.memory = carving.memory, pool.changed = origin;
  carving.offset = next_in(pool, pool.memory) = pool.range.start;
}

// Waits for the flags of freed buffers, reports those still in use, and starts over.
void rewind(Core& core, Origin origin, Pool& pool) {
  for (uint32_t id : pool.slots) {
    Buffer& buffer = *core.unit<Buffers>().find(id);
    if (!buffer.retired && buffer.state == State::kQueued && buffer.pending.id >= 0) {
      core.report("never_dequeued", buffer.changed.with(0), {});
    } else if (!buffer.retired && buffer.state != State::kFree && buffer.owner == Buffer::Owner::kQueue) {
      if (core.has(buffer.memory)) core.report("never_freed", buffer.changed, {});
    }
    await_signal(core, origin, buffer);
    buffer.retired = true;
  }
  pool.used_slots = pool.l1_from_top = 0, pool.carved = false;
  std::fill(std::begin(pool.next), std::end(pool.next), 0);
  pool.sizes.clear();
  if (pool.is_pipe) core.flags.release_all_ids();
  if (!pool.is_pipe) pool.changed = origin;
}

void open(Core& core, Origin origin, abi::OpenPool& opening) {
  if (opening.pool == 0) opening.pool = ++core.unit<Buffers>().last_id;
  Pool& pool = find_pool(core, opening.pool);
  pool.is_pipe = pool.open = opening.is_pipe, pool.buffer_limit = opening.buffer_limit;
  rewind(core, origin, pool);
  pool.changed = origin;
  for (int id = 0; id < kLoadFlags && pool.is_pipe && core.has(Pipe::M); ++id) {
    core.flags.set(origin, Pipe::M, Pipe::MTE1, core.flags.take_id(origin, Pipe::M, Pipe::MTE1));
  }
}

void close(Core& core, Origin origin, const abi::ClosePool& closing) {
  Buffers& all = core.unit<Buffers>();
  Pool& pool = find_pool(core, closing.pool);
  bool ends = closing.how == How::kEndOfLife;
  if (!ends || pool.open || !pool.is_pipe || pool.used_slots != 0) rewind(core, origin, pool);
  if (pool.is_pipe && closing.how != How::kReset && (pool.open || !ends)) {
    for (int id = 0; id < kLoadFlags && closing.pool != 0; ++id) core.flags.wait(origin, Pipe::M, Pipe::MTE1, id);
    if (closing.how != How::kDestroyWithoutBarrier) core.flags.barrier(origin, Pipe::ALL);
    pool.open = false;
  }
  if (!ends) return;
  for (uint32_t id : pool.slots) forget(all, id);
  all.pools.erase(closing.pool);
}

const Handler<abi::OpenPool> open_handler{open, Chips::kAll};
const Handler<abi::ClosePool> close_handler{close, Chips::kAll};
const Handler<abi::CarvePool> carve_handler{carve, Chips::kAll};
const Handler<abi::CreateQueue> create_handler{create, Chips::kAll};
const Handler<abi::PlaceBuffer> place_handler{place, Chips::kAll};

}  // namespace

void fail_exhausted(Core& core, Origin origin, Memory memory, uint64_t needed, const Sizes& sizes) {
  {  // the core's stack is abandoned, not unwound
    std::string list;
    for (auto [where, bytes] : sizes) list += where == memory ? std::to_string(bytes) + ' ' : "";
    core.report("exhausted", origin,
                {{"memory", memory}, {"needed", needed}, {"capacity", core.usable(memory)}, {"sizes", list.c_str()}});
  }
  core.stop(origin.pc);
}

void finish_queues(Core& core) {
  for (auto& [id, pool] : core.unit<Buffers>().pools) rewind(core, {}, pool);
}

uint32_t create_queue(Core& core, Origin origin, const abi::QueueShape& shape, uint32_t buffer_count, uint64_t bytes) {
  Kind kind = shape.depth == 0 ? Kind::kTBuf : Kind::kQueue;
  abi::CreateQueue recipe{0, shape, kind, Placement::kNext, buffer_count, static_cast<uint32_t>(bytes)};
  create(core, origin, recipe);
  return recipe.queue;
}

void destroy_pipe(Core& core, Origin origin) { close(core, origin, {0, How::kDestroy}); }

}  // namespace foothill::engine
