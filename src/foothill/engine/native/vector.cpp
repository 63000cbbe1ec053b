// Masks, repeats and strides, for all vector instructions.
#include "arithmetic.h"
#include "step.h"

namespace foothill::engine {
namespace {

using Form = abi::Vector::Form;

constexpr uint64_t kBlocksPerRepeat = 8, kMaxLanes = 128;

// The runs of active lanes in one repeat. None crosses a block, since blocks may lie apart.
class Mask {
 public:
  Mask(const abi::Vector& instruction, uint64_t block_lanes) {
    for (uint64_t lane = 0; lane < kBlocksPerRepeat * block_lanes; ++lane) {
      bool active = instruction.form == Form::kLeadingLanes ? lane < instruction.lanes[0]
                                                            : instruction.lanes[lane / 64] >> lane % 64 & 1;
      if (!active) continue;
      bool continues = count_ != 0 && runs_[count_ - 1].end == lane && lane % block_lanes != 0;
      if (!continues) runs_[count_++].start = lane;
      runs_[count_ - 1].end = lane + 1;
    }
  }

  const Range* begin() const { return runs_; }
  const Range* end() const { return runs_ + count_; }

 private:
  Range runs_[kMaxLanes / 2];
  int count_ = 0;
};

// Calls `visit(offsets, lanes)` for each run of lanes, with its offset in bytes into each operand.
template <class Visit>
void for_each_run(const abi::Vector& instruction, uint64_t lane_bytes, Visit visit) {
  uint64_t offsets[3] = {};
  if (instruction.form == Form::kCount) {
    if (instruction.lanes[0] != 0) visit(offsets, instruction.lanes[0]);
    return;
  }
  uint64_t block_lanes = kBlockBytes / lane_bytes;
  Mask mask(instruction, block_lanes);
  for (uint64_t repeat = 0; repeat < instruction.repeats; ++repeat) {
    for (Range run : mask) {
      for (int operand = 0; operand < 3; ++operand) {
        abi::Vector::Strides strides = instruction.strides[operand];
        uint64_t block = repeat * strides.repeat + run.start / block_lanes * strides.block;
        offsets[operand] = block * kBlockBytes + run.start % block_lanes * lane_bytes;
      }
      visit(offsets, run.end - run.start);
    }
  }
}

}  // namespace

void vector(Core& core, Origin origin, const abi::Vector& instruction) {
  if (!core.has(Pipe::V)) return;
  Arithmetic arithmetic = find_arithmetic(instruction.opcode, instruction.type);
  if (arithmetic.apply == nullptr)
    core.fail("wrong_type", origin, {{"opcode", instruction.opcode}, {"type", instruction.type}});
  if (instruction.form == Form::kCount) core.require_range(origin, "count", instruction.lanes[0], 0, INT32_MAX);

  for (Spans& spans : core.spans) spans.clear();
  for_each_run(instruction, arithmetic.lane_bytes, [&](const uint64_t* offsets, uint64_t lanes) {
    for (int operand = 0; operand < 3; ++operand)
      core.spans[operand].add(offsets[operand], lanes * arithmetic.lane_bytes);
  });
  if (core.spans[0].ranges().empty()) {
    const char* field = instruction.form == Form::kCount ? "count" : instruction.repeats == 0 ? "repeatTime" : "mask";
    return core.report("nothing_to_do", origin, {{"field", field}});
  }

  for (int index = 0; index < arithmetic.tensor_count; ++index) {
    Memory memory = instruction.operands[index].memory;
    if (memory != Memory::UB && memory != Memory::MAX)
      core.fail("vector_route", origin.with(index), {{"memory", memory}});
  }
  Step step(core, origin, Pipe::V);
  const char* first = step.read(1, instruction.operands[1], core.spans[1]);
  const char* second = arithmetic.tensor_count > 2 ? step.read(2, instruction.operands[2], core.spans[2]) : nullptr;
  char* results = step.write(0, instruction.operands[0], core.spans[0]);
  for_each_run(instruction, arithmetic.lane_bytes, [&](const uint64_t* offsets, uint64_t lanes) {
    const char *a = first + offsets[1], *b = second ? second + offsets[2] : nullptr;
    uint64_t size = arithmetic.lane_bytes;
    for (uint64_t at = 0; step.tainted() && at < lanes * size; at += size) {
      step.mark(results + offsets[0] + at, size, step.written(a + at, size) && (!b || step.written(b + at, size)));
    }
    arithmetic.apply(results + offsets[0], a, b ? b : reinterpret_cast<const char*>(&instruction.scalar), lanes);
  });
}

}  // namespace foothill::engine
