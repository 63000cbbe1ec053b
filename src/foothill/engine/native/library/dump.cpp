// DumpTensor, in the words of the vendor's runtime, and LocalTensor::Print.
#include <cstdio>

#include "core/numbers.h"
#include "core/step.h"
#include "foothill/abi/library.h"
#include "library/arrays.h"

namespace foothill::engine {
namespace {

using abi::Type;

constexpr uint64_t kMaxDumpBytes = 30 * 1024;
constexpr uint64_t kMaxShapeElements = 1 << 19;  // more would not fit into a core's output
constexpr uint64_t kElementsPerLine = 30;

struct Element {
  Type type;
  const char* name;
  uint64_t bytes;
  std::string (*text)(const char* at);
};

template <class T>
constexpr Element element(Type type, const char* name) {
  return {type, name, sizeof(T), [](const char* at) {
            T value;
            std::memcpy(&value, at, sizeof value);
            return std::to_string(Lane<T>::widen(value));
          }};
}

const Element kElements[] = {
    element<int8_t>(Type::kInt8, "int8"),
    element<uint8_t>(Type::kUint8, "uint8"),
    element<int16_t>(Type::kInt16, "int16"),
    element<uint16_t>(Type::kUint16, "uint16"),
    element<int32_t>(Type::kInt32, "int32"),
    element<uint32_t>(Type::kUint32, "uint32"),
    element<int64_t>(Type::kInt64, "int64"),
    element<uint64_t>(Type::kUint64, "uint64"),
    element<half>(Type::kHalf, "float16"),
    element<bfloat16_t>(Type::kBfloat16, "bfloat16"),
    element<float>(Type::kFloat, "float32"),
    {Type::kBool, "bool", 1, [](const char* at) { return std::string(*at != 0 ? "1" : "0"); }},
};

const Element& element_of(Core& core, Origin origin, Type type) {
  uint64_t allowed = 0;
  for (const Element& each : kElements) {
    if (each.type == type) return each;
    allowed |= uint64_t{1} << static_cast<int>(each.type);
  }
  core.fail("type_not_taken", origin, {{"type", type}, {"allowed", allowed}});
}

struct Values {
  std::string operator[](uint64_t index) const {
    return index < count ? element.text(data + index * element.bytes) : "-";
  }

  const Element& element;
  const char* data;
  uint64_t count;
};

std::string flat(const Values& values) {
  std::string text = "[";
  for (uint64_t index = 0; index < values.count; ++index) {
    text += values[index];
    text += index + 1 == values.count ? "]\n" : index != 0 && index % kElementsPerLine == 0 ? ", \n" : ", ";
  }
  return text;
}

std::string shaped(const Values& values, const uint32_t* shape, uint32_t dims, uint64_t total) {
  std::string text;
  if (total != values.count) {
    for (uint32_t dim = 0; dim < dims; ++dim) text += (dim == 0 ? "shape is [" : ", ") + std::to_string(shape[dim]);
    text += "], dumpSize is " + std::to_string(values.count);
    text += total < values.count ? ", dumpSize is greater than shapeSize.\n" : ", data is not enough.\n";
  }
  size_t brackets = dims;
  for (uint64_t index = 0; index < total; ++index) {
    text.append(brackets, '[').append(values[index]);
    brackets = 0;
    for (uint64_t size = 1; brackets < dims && (index + 1) % (size *= shape[dims - 1 - brackets]) == 0;) ++brackets;
    text.append(brackets, ']').append(index + 1 == total ? "\n" : brackets != 0 ? ",\n" : ",");
  }
  return text;
}

std::string rows_of_blocks(const Values& values) {
  std::string text;
  uint64_t per_row = kBlockBytes / values.element.bytes;
  for (uint64_t index = 0; index < values.count; ++index) {
    char heading[32];
    std::snprintf(heading, sizeof heading, "%04llu :", static_cast<unsigned long long>(index));
    text += (index % per_row == 0 ? heading : "") + (' ' + values[index]);
    if ((index + 1) % per_row == 0 || index + 1 == values.count) text += '\n';
  }
  return text;
}

std::string heading(Core& core, const abi::Dump& dump, const char* type, const char* position) {
  char text[160];
  std::snprintf(text, sizeof text,
                "[%s Block %d] DumpTensor: desc=%u, addr=0x%x, data_type=%s, position=%s, dump_size=%u\n",
                core.on_cube() ? "AIC" : "AIV", static_cast<int>(core.read_register(abi::Register::kBlockIndex)),
                dump.description, static_cast<uint32_t>(dump.source.address), type, position, dump.count);
  return text;
}

const char* position_name(Memory memory) {
  switch (memory) {
    case Memory::GM: return "GM";
    case Memory::UB: return "UB";
    case Memory::L1: return "L1";
    case Memory::L0C: return "L0C";
    default: return nullptr;
  }
}

void dump(Core& core, Origin origin, abi::Dump& dump) {
  abi::Operand& source = dump.source;
  if (source.memory == Memory::GM) source = operand_at(core, source.address);
  if (source.memory >= Memory::MAX) core.fail("no_memory", origin.with(0), {});
  const Element& element = element_of(core, origin, dump.type);
  core.require_range(origin, "shapeDim", dump.dims, 0, std::size(dump.shape));
  uint64_t total = 1, bytes = dump.count * element.bytes;
  for (uint32_t dim = 0; dim < dump.dims; ++dim) {
    core.require_range(origin, "the size of the shape", total *= dump.shape[dim], 0, kMaxShapeElements);
  }
  if (dump.count == 0 || !core.has(source.memory)) return;
  bool on_card = dump.style == abi::Dump::Style::kCard;
  const char* position = position_name(source.memory);
  if (on_card && position == nullptr) return core.report("dump_route", origin.with(0), {{"memory", source.memory}});
  if (on_card && bytes > kMaxDumpBytes)
    return core.report("dump_too_large", origin, {{"bytes", bytes}, {"most", kMaxDumpBytes}});

  // A card drains its pipes around the copy, so a dump hides the races that it stands between.
  core.flags.barrier(origin, Pipe::ALL);
  Values values{element, Step(core, origin, Pipe::MTE3).read(0, source, bytes), dump.count};
  core.flags.barrier(origin, Pipe::ALL);
  if (!on_card) return core.print(rows_of_blocks(values));
  core.print(heading(core, dump, element.name, position) +
             (dump.dims == 0 ? flat(values) : shaped(values, dump.shape, dump.dims, total)));
}

const Handler<abi::Dump> dump_handler{dump, Chips::kAll};

}  // namespace
}  // namespace foothill::engine
