// The table through which images reach the engine.
#include <cstring>

#include "core/core.h"
#include "simt/block.h"

#define ORIGIN(name) (Origin{__builtin_return_address(0), name})
// A lambda's pointer leads to a function that calls it. Only inlined there does it see the kernel's return address.
#define ENTRY(...) [](__VA_ARGS__) __attribute__((always_inline))

namespace foothill::engine {
namespace {

Core& core() { return *Core::current(); }

// Through a raw pointer, by a SIMT thread or else by the scalar unit.
template <simt::Touch kTouch, auto kByScalarUnit, bool kWrites>
void touch(uint64_t address, uint64_t size, uint64_t alignment, const void* pc) {
  if (core().threads != nullptr) return core().threads->access(pc, address, size, alignment, kTouch);
  (core().*kByScalarUnit)(pc, address, size, alignment, kWrites);
}

void scalar(const char* name, const abi::Operand* operand, void* value, uint32_t size, bool writes) {
  uint64_t alignment = size <= sizeof(uint64_t) ? size & -size : 1;
  char* element = core().access_scalar(ORIGIN(name), *operand, size, alignment, writes);
  std::memcpy(writes ? element : value, writes ? value : element, size);
}

int32_t event_id(abi::EventAction action, Pipe source, Pipe destination, int32_t id) {
  switch (action) {
    case abi::EventAction::kPeek: return core().flags.peek_id(ORIGIN("FetchEventID"), source, destination);
    case abi::EventAction::kTake: return core().flags.take_id(ORIGIN("AllocEventID"), source, destination);
    case abi::EventAction::kRelease: core().flags.release_id(source, destination, id);
  }
  return id;
}

abi::Engine make_table() {
  abi::Engine table{};
  table.stack_mask = -Fiber::kStackBytes;
  table.load = touch<simt::Touch::kRead, &Core::access_raw, false>;
  table.store = touch<simt::Touch::kWrite, &Core::access_raw, true>;
  table.poll = touch<simt::Touch::kPoll, &Core::access_volatile, false>;
  table.post = touch<simt::Touch::kSignal, &Core::access_volatile, true>;
  table.trap = ENTRY(const char* assertion, const void* pc) {
    core().fail("trap", {pc}, {{"assertion", assertion != nullptr ? assertion : ""}});
  };
  table.print = ENTRY(const char* format, const abi::Printed* arguments, uint32_t count) {
    print(core(), ORIGIN("printf"), format, arguments, count);
  };
  table.read_register = ENTRY(abi::Register which) { return core().read_register(which); };
  table.local_base = ENTRY(Memory memory) { return core().local_base(memory); };
  table.scalar = scalar;
  table.copy = ENTRY(const abi::Copy* instruction) { copy(core(), ORIGIN(instruction->name), *instruction); };
  table.vector = ENTRY(const abi::Vector* instruction) { vector(core(), ORIGIN(instruction->name), *instruction); };
  table.set_flag = ENTRY(Pipe source, Pipe destination, int32_t id) {
    core().flags.set(ORIGIN("SetFlag"), source, destination, id);
  };
  table.wait_flag = ENTRY(Pipe source, Pipe destination, int32_t id) {
    core().flags.wait(ORIGIN("WaitFlag"), source, destination, id);
  };
  table.barrier = ENTRY(Pipe pipe) { core().flags.barrier(ORIGIN("PipeBarrier"), pipe); };
  table.event_id = event_id;
  table.reset_pipe = ENTRY() { destroy_pipe(core(), ORIGIN("")); };
  table.reserve_static = ENTRY(Memory memory, uint64_t offset, uint64_t bytes) {
    reserve_static(core(), ORIGIN("Alloc"), memory, {offset, offset + bytes});
  };
  table.create_queue = ENTRY(const abi::QueueShape* shape, uint32_t buffer_count, uint64_t bytes) {
    return create_queue(core(), ORIGIN("InitBuffer"), *shape, buffer_count, bytes);
  };
  table.sole_buffer = ENTRY(uint32_t queue) { return sole_buffer(core(), ORIGIN("Get"), queue); };
  table.allocate = ENTRY(uint32_t queue) { return allocate(core(), ORIGIN("AllocTensor"), queue); };
  table.enqueue = ENTRY(uint32_t queue, uint32_t buffer) { enqueue(core(), ORIGIN("EnQue"), queue, buffer); };
  table.dequeue = ENTRY(uint32_t queue) { return dequeue(core(), ORIGIN("DeQue"), queue); };
  table.release = ENTRY(uint32_t queue, uint32_t buffer) { release(core(), ORIGIN("FreeTensor"), queue, buffer); };
  table.queue_state = ENTRY(uint32_t queue, abi::QueueState which) {
    return count_buffers(core(), ORIGIN(""), queue, which);
  };
  table.execute = ENTRY(uint32_t opcode, const char* name, void* instruction, uint64_t size) {
    execute(core(), ORIGIN(name), opcode, instruction, size);
  };
  return table;
}

}  // namespace

const abi::Engine& engine_table() {
  static const abi::Engine table = make_table();
  return table;
}

}  // namespace foothill::engine
