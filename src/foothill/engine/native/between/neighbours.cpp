#include "between/neighbours.h"

#include <cstring>
#include <string_view>

#include "core/chip.h"

namespace foothill::engine::neighbours {
namespace {

// An image of one memory, of which only the `fresh` bytes count.
struct Mailbox {
  std::mutex mutex;
  std::atomic<bool> full{false};
  RangeMap<bool> fresh;
  std::vector<char> bytes;
  std::vector<uint8_t> bits;

  WrittenBits written() { return {0, bits.data(), false}; }
};

using Mailboxes = std::map<uint64_t, Mailbox>;  // by the address that stands for the memory's start

struct KnownMailboxes {
  Mailbox* by_seat[3] = {};
};

uint64_t start_of(const Core& core, Memory memory, uint32_t sub_block) {
  int64_t block = core.read_register(abi::Register::kBlockIndex) / core.read_register(abi::Register::kTaskRatio);
  return address_of(block, memory, sub_block, 0);
}

Mailbox& mailbox_at(Core& core, uint64_t start) {
  Mailbox*& known = core.unit<KnownMailboxes>().by_seat[start / kLocalSpacing % 4];
  if (known == nullptr) core.meeting().change([&] { known = &core.meeting().shared<Mailboxes>()[start]; });
  return *known;
}

bool has_neighbours(const Core& core) {
  const abi::Kernel& kernel = *core.assignment().kernel;
  return kernel.cube_cores != 0 && kernel.vector_cores != 0 && traits_of(core).shares_local_memory;
}

Memory own_memory(const Core& core) { return core.on_cube() ? Memory::L1 : Memory::UB; }

}  // namespace

void require(Core& core, Origin origin, Memory memory, uint32_t sub_block) {
  core.require_range(origin, "subBlockId", sub_block, 0, 1);
  if (has_neighbours(core) && sub_block < core.assignment().kernel->vector_cores) return;
  core.fail("no_neighbour", origin, {{"memory", memory}, {"sub_block", sub_block}});
}

void send(Core& core, Origin origin, Pipe pipe, const abi::Operand& operand, const Spans& spans, uint32_t sub_block) {
  uint64_t start = start_of(core, operand.memory, sub_block), base = core.local_base(operand.memory);
  Traffic::Stamp stamp = core.traffic.now(origin, pipe);
  Mailbox& mailbox = mailbox_at(core, start);
  std::lock_guard<std::mutex> alone(mailbox.mutex);
  mailbox.bytes.resize(core.capacity(operand.memory)), mailbox.bits.resize(mailbox.bytes.size() / 8);
  for (Range span : spans.ranges()) {
    Range range = span.shifted(operand.address);
    std::string_view sent(reinterpret_cast<const char*>(base + range.start), range.end - range.start);
    sent.copy(&mailbox.bytes[range.start], sent.size());
    mailbox.written().copy(range, core.written_bits(base), base + range.start);
    mailbox.fresh.assign(range, true);
    stamp.digest = (stamp.digest * 31 + std::hash<std::string_view>{}(sent)) | 1;
  }
  for (Range span : spans.ranges()) core.traffic.log(Traffic::kWrite, span.shifted(start + operand.address), stamp);
  mailbox.full = true;
}

void receive(Core& core) {
  if (!has_neighbours(core)) return;
  Memory memory = own_memory(core);
  Mailbox& mailbox = mailbox_at(core, start_of(core, memory, core.assignment().sub_block));
  if (!mailbox.full) return;
  std::lock_guard<std::mutex> alone(mailbox.mutex);
  uint64_t base = core.local_base(memory);
  mailbox.fresh.for_each(kEverything, [&](Range range, bool) {
    core.check_local({nullptr, "a copy"}, {0, 0, memory}, range, true);  // so that the next block finds zeros
    std::memcpy(reinterpret_cast<char*>(base + range.start), &mailbox.bytes[range.start], range.end - range.start);
    core.written_bits(base).copy(range.shifted(base), mailbox.written(), range.start);
  });
  mailbox.fresh.clear();
  mailbox.full = false;
}

bool reach(Core& core, Memory memory) { return memory == own_memory(core) && has_neighbours(core); }

void note_access(Core& core, Origin origin, Pipe pipe, Memory memory, Range range, Effect effect) {
  receive(core);
  core.traffic.log(effect == Effect::kRead ? Traffic::kRead : Traffic::kWrite,
                   range.shifted(start_of(core, memory, core.assignment().sub_block) - core.local_base(memory)),
                   core.traffic.now(origin, pipe));
}

}  // namespace foothill::engine::neighbours
