// Tensors that no pool holds, and the check of each access against its buffer.
#include <map>

#include "library/arrays.h"
#include "library/buffers.h"

namespace foothill::engine {
namespace {

using Owner = Buffer::Owner;
using Source = abi::DeclareTensor::Source;
using State = Buffer::State;

constexpr size_t kMaxTensors = 1024;       // different ones in a block; any more go unchecked
constexpr uint64_t kUbMessageBytes = 128;  // at the top of UB, which PopStackBuffer leaves out

struct Tensors {
  std::map<std::tuple<const void*, Memory, uint64_t, uint64_t>, uint32_t> ids;
  Sizes allocated;
  bool incomplete = false;
  uint32_t last_pointed_at = 0;
};

void declare(Core& core, Origin origin, abi::DeclareTensor& tensor) {
  Buffers& all = core.unit<Buffers>();
  Tensors& tensors = core.unit<Tensors>();
  Memory memory = tensor.memory;
  if (memory == Memory::GM || memory >= Memory::MAX) return;  // its first use says so
  if (tensor.source == Source::kAllocator) {
    tensor.offset += first_free_byte(core, memory);
    reserve_static(core, origin, memory, {tensor.offset, tensor.offset + tensor.bytes});
    check_beside_arrays(core, origin, memory, {tensor.offset, tensor.offset + tensor.bytes});
  } else if (tensor.source == Source::kRestOfPool) {
    const Pool& pool = all.pools[tensor.pool];
    uint64_t start = pool.next[static_cast<int>(memory)], needed = start + kBlockBytes + kUbMessageBytes;
    if (needed > core.usable(memory)) fail_exhausted(core, origin, memory, needed, pool.sizes);
    tensor.offset = start, tensor.bytes = core.usable(memory) - kUbMessageBytes - start;
  } else {
    tensor.offset = operand_in(core, memory, tensor.offset).address;  // GetPhyAddr gives a pointer here
  }
  tensor.result = {0, tensor.offset, static_cast<uint32_t>(tensor.bytes)};

  Range range{tensor.offset, round_up(tensor.offset + tensor.bytes, kBlockBytes)};
  std::tuple key{origin.pc, memory, range.start, range.end};
  if (auto known = tensors.ids.find(key); known != tensors.ids.end()) {
    tensor.result.id = known->second;
  } else if (tensors.ids.size() < kMaxTensors) {
    tensor.result.id = tensors.ids[key] = ++all.last_id;
    Owner owner = tensor.source == Source::kAllocator ? Owner::kAllocator : Owner::kAddress;
    all.buffers.emplace(tensor.result.id, Buffer{owner, memory, range, origin});
    if (core.recorder) core.recorder->note_buffer(memory, range, origin);
  } else {
    tensors.incomplete = true;
  }
}

void set_half_byte(Core& core, Origin origin, const abi::SetHalfByte& store) {
  char& byte = *core.access_scalar(origin, store.operand, 1, 1, true);
  byte = store.high ? (byte & 0x0f) | store.value << 4 : (byte & 0xf0) | store.value;
}

// The cube works on whole fractals, and kernels often declare less in L0. That matters only to a neighbour.
bool is_harmless_padding(Core& core, const Buffer& tensor, Range hull) {
  bool in_l0 = tensor.memory == Memory::L0A || tensor.memory == Memory::L0B || tensor.memory == Memory::L0C;
  const auto& all = core.unit<Buffers>().buffers;
  return tensor.queue == 0 && in_l0 && hull.start >= tensor.range.start &&
         std::none_of(all.begin(), all.end(), [&](const auto& entry) {
           const Buffer& other = entry.second;
           return other.memory == tensor.memory && other.range.start >= tensor.range.end &&
                  other.range.start < hull.end;
         });
}

// Instructions move whole blocks, and the rest of an array's last one belongs to no other.
void check_against_array(Core& core, Origin origin, const Buffer& array, Range hull, bool writes) {
  if (*origin.name != '\0' && Range{array.range.start, round_up(array.range.end, kBlockBytes)}.contains(hull)) return;
  core.report("outside_array", origin,
              {{"name", array.array_name},
               {"start", hull.start - array.range.start},
               {"end", hull.end - array.range.start},
               {"capacity", array.range.end - array.range.start},
               {"writes", writes},
               {"dynamic", array.owner == Owner::kDynamicArray}},
              array.created);
}

// A card lets both mistakes pass, and corrupts whatever else uses the bytes.
void check_against(Core& core, Origin origin, const Buffer& buffer, Range hull, bool writes) {
  if (buffer.state == State::kFree) {
    bool freed = buffer.changed.pc != nullptr;
    core.report("free_buffer_used", origin, {{"freed", freed}, {"writes", writes}},
                freed ? buffer.changed : buffer.created);
  }
  if (buffer.range.contains(hull) || is_harmless_padding(core, buffer, hull)) return;
  if (buffer.is_array()) return check_against_array(core, origin, buffer, hull, writes);
  const char* kind = buffer.owner == Owner::kAllocator ? "outside_allocated" : "outside_declared";
  core.report(buffer.queue != 0 ? "outside_buffer" : kind, origin,
              {{"start", hull.start - buffer.range.start},
               {"end", hull.end - buffer.range.start},
               {"capacity", buffer.range.end - buffer.range.start},
               {"writes", writes}},
              buffer.created);
}

// A pointer does not say which buffer it came from, so it may use any that is not free.
void check_pointer(Core& core, Origin origin, Memory memory, Range hull, bool writes) {
  Buffers& all = core.unit<Buffers>();
  Tensors& tensors = core.unit<Tensors>();
  auto allows = [&](const Buffer& buffer) {
    return buffer.memory == memory && buffer.range.contains(hull) && (buffer.state != State::kFree || buffer.retired);
  };
  const Buffer* last = all.find(tensors.last_pointed_at);
  bool older_image = all.last_id == 0 || all.pools.count(0) != 0;
  if ((last != nullptr && allows(*last)) || tensors.incomplete || (older_image && tensors.ids.empty())) return;
  uint32_t nearest = 0;  // the newest that holds the first byte
  for (const auto& [id, buffer] : all.buffers) {
    if (allows(buffer)) {
      tensors.last_pointed_at = id;
      return;
    }
    if (buffer.memory == memory && buffer.range.contains({hull.start, hull.start + 1})) nearest = std::max(nearest, id);
  }
  if (nearest != 0) return check_against(core, origin, *all.find(nearest), hull, writes);
  core.report("outside_all_buffers", origin,
              {{"memory", memory}, {"start", hull.start}, {"end", hull.end}, {"writes", writes}});
}

void require_range(Core& core, Origin origin, const abi::RequireRange& limit) {
  core.require_range(origin, limit.field, limit.value, limit.least, limit.most);
}

const Handler<abi::RequireRange> range_handler{require_range, Chips::kAll};
const Handler<abi::DeclareTensor> declare_handler{declare, Chips::kAll};
const Handler<abi::SetHalfByte> half_byte_handler{set_half_byte, Chips::kAll};

}  // namespace

void check_buffer(Core& core, Origin origin, const abi::Operand& operand, Range hull, bool writes) {
  if (const Buffer* buffer = core.unit<Buffers>().find(operand.buffer)) {
    check_against(core, origin, *buffer, hull, writes);
  } else if ((*origin.name == '\0' || operand.buffer == kAnyBuffer) && operand.memory == Memory::UB) {
    check_pointer(core, origin, operand.memory, hull, writes);
  }
}

void reserve_static(Core& core, Origin origin, Memory memory, Range range) {
  Sizes& sizes = core.unit<Tensors>().allocated;
  if (range.start == first_free_byte(core, memory)) {  // a new allocator, which starts over
    sizes.erase(std::remove_if(sizes.begin(), sizes.end(), [=](auto size) { return size.first == memory; }),
                sizes.end());
  }
  if (range.end > range.start) sizes.emplace_back(memory, range.end - range.start);
  if (range.end > core.capacity(memory)) fail_exhausted(core, origin, memory, range.end, sizes);
}

}  // namespace foothill::engine
