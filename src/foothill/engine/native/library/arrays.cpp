// Arrays in a core's memories.
//
// Arrays lie side by side as on a card, so an address alone would not tell x[N] from y[0]. A memory's pages are
// therefore mapped many times over, and each array is reached through a window of its own.
#include "library/arrays.h"

#include <sys/mman.h>
#include <unistd.h>

#include <mutex>

#include "foothill/abi/pointers.h"
#include "library/buffers.h"

#include "routes.h"

namespace foothill::engine {
namespace {

struct Arrays {
  struct InMemory {
    std::vector<uint32_t> windows;  // the buffer of each after the first, which is the memory itself
    uint64_t next = 0;
    Sizes sizes;
  };

  InMemory& in(Memory memory) { return memories[static_cast<int>(memory)]; }

  InMemory memories[kMemoryCount];
  std::unordered_map<const abi::Array*, uint64_t> addresses;
  std::optional<Range> dynamic;
};

// At least twice the memory, so that a pointer can stray far and still be nearest to its own window.
uint64_t window_bytes(const Core& core, Memory memory) {
  uint64_t bytes = 1 << 19;
  while (bytes < 2 * core.capacity(memory)) bytes *= 2;
  return bytes;
}

bool map_windows(uint64_t base, uint64_t capacity, uint64_t step) {
  int file = memfd_create("foothill-core", MFD_CLOEXEC);
  if (file < 0) return false;
  bool mapped = write(file, reinterpret_cast<void*>(base), capacity) == static_cast<ssize_t>(capacity);
  mapped = mapped && ftruncate(file, round_up(capacity, getpagesize())) == 0;
  for (uint64_t at = base; mapped && at < base + kLocalSpacing; at += step) {
    void* window = reinterpret_cast<void*>(at);
    mapped = mmap(window, capacity, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == window;
  }
  close(file);
  return mapped;
}

// They last as long as the core.
bool has_windows(const Core& core, Memory memory) {
  static std::mutex lock;
  static std::unordered_map<uint64_t, bool> mapped;
  std::lock_guard guard(lock);
  auto [entry, is_new] = mapped.try_emplace(core.local_base(memory));
  if (is_new) entry->second = map_windows(entry->first, core.capacity(memory), window_bytes(core, memory));
  return entry->second;
}

void require_room_in_ub(Core& core, Origin origin, uint64_t fixed, uint64_t dynamic) {
  uint64_t capacity = core.usable(Memory::UB);
  if (fixed + dynamic <= capacity) return;
  core.fail("ub_exhausted", origin, {{"fixed", fixed}, {"dynamic", dynamic}, {"capacity", capacity}});
}

// Each block places the arrays in the order in which it comes to them.
Range take_static(Core& core, Origin origin, const abi::Array& array) {
  Arrays& arrays = core.unit<Arrays>();
  Arrays::InMemory& taken = arrays.in(array.memory);
  // The compiler has also counted those that this run will not come to.
  if (array.memory == Memory::UB) require_room_in_ub(core, origin, core.launch().shape.static_bytes, 0);
  uint64_t alignment = std::max<uint64_t>(array.alignment, alignment_bytes(core.arch(), array.memory));
  auto from = [&](uint64_t start) { return Range{0, array.bytes}.shifted(round_up(start, alignment)); };
  Range range = from(taken.next);
  // The padding for large alignments may come out otherwise than the compiler counted it.
  if (array.memory == Memory::UB && arrays.dynamic && arrays.dynamic->overlaps(range))
    range = from(arrays.dynamic->end);
  taken.next = range.end;
  taken.sizes.emplace_back(array.memory, array.bytes);
  if (range.end > core.usable(array.memory)) fail_exhausted(core, origin, array.memory, range.end, taken.sizes);
  return range;
}

Range take_dynamic(Core& core, Origin origin) {
  Arrays& arrays = core.unit<Arrays>();
  if (arrays.dynamic) return *arrays.dynamic;
  uint64_t start =
      round_up(std::max<uint64_t>(core.launch().shape.static_bytes, arrays.in(Memory::UB).next), kBlockBytes);
  uint64_t bytes = core.launch().shape.dynamic_bytes;
  require_room_in_ub(core, origin, start, bytes);
  return arrays.dynamic.emplace(Range{start, start + bytes});
}

void report_shared_bytes(Core& core, Origin pool, const Buffer& array) {
  core.report("pool_over_array", pool, {{"memory", array.memory}, {"name", array.array_name}}, array.created);
}

uint64_t add_array(Core& core, Origin origin, const abi::Array& array) {
  Memory memory = array.memory;
  if (!core.has(memory)) return core.local_base(memory);  // the other kind of core uses it
  bool is_dynamic = array.bytes == 0;
  Buffers& all = core.unit<Buffers>();
  Range range = is_dynamic ? take_dynamic(core, origin) : take_static(core, origin, array);
  Buffer buffer{is_dynamic ? Buffer::Owner::kDynamicArray : Buffer::Owner::kArray, memory, range, origin};
  buffer.array_name = array.name;
  for (const auto& [id, other] : all.buffers) {
    if (!is_dynamic && other.is_handed_out() && other.memory == memory && other.range.overlaps(range))
      report_shared_bytes(core, other.created, buffer);
  }
  all.buffers.emplace(++all.last_id, buffer);
  if (core.recorder) core.recorder->note_buffer(buffer.memory, buffer.range, buffer.created, buffer.array_name);

  std::vector<uint32_t>& windows = core.unit<Arrays>().in(memory).windows;
  uint64_t step = window_bytes(core, memory), window = (windows.size() + 1) * step;
  if (window + step > kLocalSpacing || !has_windows(core, memory)) return core.local_base(memory) + range.start;
  windows.push_back(all.last_id);
  return core.local_base(memory) + window + range.start;
}

void place(Core& core, Origin, abi::PlaceArray& placing) {
  Origin origin{placing.pc};
  const abi::Array& array = *placing.array;
  core.require_range(origin, "the array's memory", static_cast<int>(array.memory), 1, kMemoryCount - 1);
  uint64_t& address = core.unit<Arrays>().addresses[&array];
  if (address == 0) address = add_array(core, origin, array);
  placing.address = reinterpret_cast<void*>(address);
}

void locate(Core& core, Origin origin, abi::Locate& locating) {
  Memory wanted = locating.memory;
  core.require_range(origin, "the operand's memory", static_cast<int>(wanted), 0, kMemoryCount - 1);
  abi::Operand& operand = locating.operand;
  operand = wanted == Memory::GM ? operand_at(core, locating.pointer) : operand_in(core, wanted, locating.pointer);
  if (operand.memory != wanted || core.on_stack(locating.pointer)) {
    core.fail("pointer_elsewhere", origin.with(locating.argument),
              {{"memory", operand.memory}, {"wanted", wanted}, {"on_stack", core.on_stack(locating.pointer)}});
  }
  if (wanted != Memory::GM && operand.buffer == 0) operand.buffer = kAnyBuffer;
  if (is_asc_call(origin)) core.ordering.expect_asc_calls();
}

const Handler<abi::PlaceArray> place_handler{place, Chips::kAll};
const Handler<abi::Locate> locate_handler{locate, Chips::kAll};

}  // namespace

abi::Operand operand_at(Core& core, uint64_t address) {
  uint64_t local = address - core.local_base(Memory::UB);
  if (local >= (kMemoryCount - 1) * kLocalSpacing) return {address, 0, Memory::GM};
  abi::Operand operand{local % kLocalSpacing, 0, static_cast<Memory>(1 + local / kLocalSpacing)};
  const std::vector<uint32_t>& windows = core.unit<Arrays>().in(operand.memory).windows;
  if (windows.empty()) return operand;
  uint64_t step = window_bytes(core, operand.memory), window = (operand.address + step / 4) / step;
  if (window == 0 || window > windows.size()) return operand;
  return {operand.address - window * step, windows[window - 1], operand.memory};
}

abi::Operand operand_in(Core& core, Memory memory, uint64_t number) {
  if (number > UINT32_MAX) return operand_at(core, number);
  uint64_t base = core.local_base(memory);
  abi::Operand pointed = operand_at(core, base + static_cast<uint32_t>(number - base));
  bool is_low_half = pointed.memory == memory && pointed.address < core.capacity(memory);
  return is_low_half && number >= core.capacity(memory) ? pointed : abi::Operand{number, 0, memory};
}

bool is_array(Core& core, const abi::Operand& operand) {
  const Buffer* buffer = core.unit<Buffers>().find(operand.buffer);
  return buffer != nullptr && buffer->is_array();
}

// Only dav-3510's library knows of the arrays, and only of those in UB.
uint64_t first_free_byte(Core& core, Memory memory) {
  return core.arch() == 3510 && memory == Memory::UB ? core.launch().shape.static_bytes : 0;
}

void check_beside_arrays(Core& core, Origin origin, Memory memory, Range range) {
  if (core.unit<Arrays>().addresses.empty()) return;
  for (const auto& [id, buffer] : core.unit<Buffers>().buffers) {
    if (buffer.owner == Buffer::Owner::kArray && buffer.memory == memory && buffer.range.overlaps(range))
      report_shared_bytes(core, origin, buffer);
  }
}

}  // namespace foothill::engine
