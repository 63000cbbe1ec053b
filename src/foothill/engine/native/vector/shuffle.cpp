#include "vector/shuffle.h"

namespace foothill::engine::shuffles {
namespace {

constexpr int kSpoiled = 0x5a;  // finite in every type, as the leftovers on a card are

struct Scratch {
  Spans shifted, picked;
  std::vector<Pick> picks;
  std::vector<uint64_t> seen;  // a bit for each piece of UB, clear between instructions
};

struct ResultRegisters {
  Result results[4];
};

bool meet(Range a, Range b) { return a.start < b.end && b.start < a.end; }

template <class Visit>
void for_each_range(const Shuffle& step, const Tensor& tensor, Visit visit) {
  if (tensor.spans == nullptr) return visit(tensor.hull);
  for (Range span : tensor.spans->ranges()) visit(span.shifted(tensor.data - step.ub()));
}

void read_result(Core& core, Origin origin, abi::ReadResult& instruction) {
  if (!core.has(Pipe::V)) return;
  core.require_range(origin, "the register", static_cast<int>(instruction.which), 0, 3);
  if (instruction.which == abi::ReadResult::Register::kExtreme) {
    require_trait(core, origin, &Traits::remembers_extremes, "remembers_extremes");
  }
  hand_over(core, Pipe::V, Pipe::S);  // a guess: the vendor's own code reads some of these with no flag
  const Result& result = result_register(core, instruction.which);
  if (result.unwritten.pc != nullptr) core.report("never_written_result", origin, {}, result.unwritten);
  instruction.bits = result.bits;
}

const Handler<abi::ReadResult> read_result_handler{read_result, Chips::kSplit};

}  // namespace

Tensor Shuffle::read(int argument, const abi::Operand& operand, const Spans& spans, uint64_t alignment) {
  return declare(argument, operand, &spans, 0, alignment, false);
}

Tensor Shuffle::read(int argument, const abi::Operand& operand, uint64_t bytes, uint64_t alignment) {
  return declare(argument, operand, nullptr, bytes, alignment, false);
}

Tensor Shuffle::write(int argument, const abi::Operand& operand, const Spans& spans, uint64_t alignment) {
  return declare(argument, operand, &spans, 0, alignment, true);
}

Tensor Shuffle::write(int argument, const abi::Operand& operand, uint64_t bytes, uint64_t alignment) {
  return declare(argument, operand, nullptr, bytes, alignment, true);
}

Tensor Shuffle::spoil(int argument, const abi::Operand& operand, uint64_t bytes, uint64_t alignment) {
  Tensor tensor = write(argument, operand, bytes, alignment);
  std::memset(tensor.data, kSpoiled, bytes);
  mark(tensor.data, bytes, false);
  core.taint_causes.assign(tensor.hull.shifted(core.local_base(Memory::UB)), origin);
  return tensor;
}

Tensor Shuffle::declare(int argument, abi::Operand operand, const Spans* spans, uint64_t bytes, uint64_t alignment,
                        bool writes) {
  Tensor tensor{ub() + operand.address, argument, {~uint64_t{0}, 0}, spans};
  Spans& shifted = core.unit<Scratch>().shifted;
  shifted.clear();
  if (spans == nullptr) {
    shifted.add(operand.address, bytes);
  } else {
    for (Range span : spans->ranges()) shifted.add(operand.address + span.start, span.end - span.start);
  }
  if (shifted.ranges().empty()) return tensor;
  for (Range range : shifted.ranges()) {
    tensor.hull = {std::min(tensor.hull.start, range.start), std::max(tensor.hull.end, range.end)};
  }
  require_aligned(argument, operand, alignment);
  operand.address = 0;
  writes ? Step::write(argument, operand, shifted) : Step::read(argument, operand, shifted);
  return tensor;
}

void Shuffle::require_aligned(int argument, const abi::Operand& operand, uint64_t alignment) {
  require_ub(core, origin.with(argument), operand);
  if (operand.address % alignment == 0) return;
  core.fail("misaligned", origin.with(argument),
            {{"memory", Memory::UB}, {"offset", operand.address}, {"alignment", alignment}});
}

void Shuffle::require_apart(const Tensor& written, const Tensor& other) {
  if (!meet(written.hull, other.hull)) return;
  RangeMap<bool> taken;
  for_each_range(*this, written, [&](Range range) { taken.assign(range, true); });
  Range shared{};
  for_each_range(*this, other, [&](Range range) {
    if (shared.end == 0) taken.for_each(range, [&](Range part, bool) { shared = part; });
  });
  if (shared.end == 0) return;
  core.report("shared_bytes", origin.with(written.argument),
              {{"other", other.argument}, {"start", shared.start}, {"end", shared.end}});
}

Feedback::Feedback(Shuffle& step, const Tensor& destination, const Tensor& source)
    : step_(step),
      destination_(destination.argument),
      source_(source.argument),
      possible_(meet(destination.hull, source.hull)) {}

void Feedback::check(Range range) {
  written_.for_each(range, [&](Range part, bool) {
    if (!possible_) return;
    possible_ = false;
    step_.core.report("read_after_overwriting", step_.origin.with(destination_),
                      {{"other", source_}, {"start", part.start}, {"end", part.end}});
  });
}

Footprint::Footprint(Core& core, uint32_t piece_bytes) : shift_(__builtin_ctz(piece_bytes)) {
  std::vector<uint64_t>& bits = core.unit<Scratch>().seen;
  bits.resize(core.capacity(Memory::UB) / 64 + 1);
  bits_ = bits.data();
}

Tensor Footprint::declare(Shuffle& step, int argument, abi::Operand operand, bool writes) {
  Spans& spans = step.core.unit<Scratch>().picked;
  spans.clear();
  for (uint64_t word = lowest_ / 64; word <= highest_ / 64; ++word) {
    for_each_run(bits_[word], 64,
                 [&](uint32_t first, uint32_t count) { spans.add((word * 64 + first) << shift_, count << shift_); });
    bits_[word] = 0;
  }
  lowest_ = UINT64_MAX, highest_ = 0;
  operand.address = 0;
  return writes ? step.write(argument, operand, spans) : step.read(argument, operand, spans);
}

Lookup look_up(Shuffle& step, int argument, const abi::Operand& source, uint32_t base, const Tensor& offsets,
               uint32_t piece_bytes, bool writes) {
  Core& core = step.core;
  step.require_aligned(argument, source, kBlockBytes);
  uint64_t capacity = core.capacity(Memory::UB);
  Footprint footprint(core, piece_bytes);
  std::vector<Pick>& picks = core.unit<Scratch>().picks;
  picks.clear();
  for_each_range(step, offsets, [&](Range range) {
    for (const char* at = step.ub() + range.start; at < step.ub() + range.end; at += sizeof(uint32_t)) {
      uint32_t offset = load<uint32_t>(at), address = source.address + base + offset;  // it wraps, as a guess
      bool written = step.written(at, sizeof offset);
      int64_t index = (at - offsets.data) / sizeof offset;
      if (address >= capacity) {
        core.fail(
            "wild_offset", step.origin.with(offsets.argument),
            {{"index", index}, {"offset", offset}, {"written", written}, {"room", capacity - source.address - base}});
      }
      if (offset & (piece_bytes - 1)) {
        core.report("misaligned_offset", step.origin.with(offsets.argument),
                    {{"index", index}, {"offset", offset}, {"alignment", piece_bytes}});
      }
      picks.push_back({address & ~(piece_bytes - 1), written});
      footprint.add(address);
    }
  });
  return {footprint.declare(step, argument, source, writes), picks};
}

Result& result_register(Core& core, abi::ReadResult::Register which) {
  return core.unit<ResultRegisters>().results[static_cast<int>(which)];
}

void hand_over(Core& core, Pipe earlier, Pipe later) { core.ordering.acquire(later, core.ordering.release(earlier)); }

bool idle(Core& core, Origin origin, const char* field, uint64_t count) {
  if (count == 0) core.report("nothing_to_do", origin, {{"field", field}});
  return count == 0;
}

uint32_t require_real(Core& core, Origin origin, Type type) {
  core.require_type(origin, type, {Type::kHalf, Type::kFloat});
  return type == Type::kHalf ? 2 : 4;
}

}  // namespace foothill::engine::shuffles
