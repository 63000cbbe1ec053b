// Duplicate and the vector unit's Copy, which move lanes as they are.
#include <cstring>

#include "core/chip.h"
#include "vector/conversions.h"
#include "vector/sweep.h"

namespace foothill::engine {
namespace {

class Filling : public Work {
 public:
  Filling(uint64_t value, uint32_t lane_bytes) : value_(value), lane_bytes_(lane_bytes) {}

  void compute(char* results, const char* const*, uint64_t lanes) override {
    if (lane_bytes_ == 1) std::memset(results, static_cast<uint8_t>(value_), lanes);
    if (lane_bytes_ == 2) std::fill_n(reinterpret_cast<uint16_t*>(results), lanes, static_cast<uint16_t>(value_));
    if (lane_bytes_ == 4) std::fill_n(reinterpret_cast<uint32_t*>(results), lanes, static_cast<uint32_t>(value_));
    if (lane_bytes_ == 8) std::fill_n(reinterpret_cast<uint64_t*>(results), lanes, value_);
  }

 private:
  uint64_t value_;
  uint32_t lane_bytes_;
};

void duplicate(Core& core, Origin origin, const abi::Duplicate& instruction) {
  if (!core.has(Pipe::V)) return;
  require_taken(core, origin, Taker::kDuplicate, instruction.type, has_count(instruction.extent));
  uint32_t bytes = bits_in(instruction.type) / 8;
  Sweep sweep(core, origin, instruction.extent, lanes_in_repeat(8 * bytes));
  sweep.write({0, instruction.destination, sweep.layout(instruction.extent, 0, 8 * bytes)});
  Filling work(instruction.scalar, bytes);
  sweep.run(work);
}

class Copying : public Work {
 public:
  explicit Copying(uint32_t lane_bytes) : lane_bytes_(lane_bytes) {}

  void compute(char* results, const char* const* sources, uint64_t lanes) override {
    std::memmove(results, sources[0], lanes * lane_bytes_);
  }

 private:
  uint32_t lane_bytes_;
};

void copy_lanes(Core& core, Origin origin, const abi::CopyLanes& instruction) {
  if (!core.has(Pipe::V)) return;
  constexpr int kMaxRepeatSize = 4095;
  const abi::Extent& extent = instruction.extent;
  require_taken(core, origin, Taker::kCopy, instruction.type, has_count(extent));
  uint32_t bytes = bits_in(instruction.type) / 8;
  core.require_range(origin, "dstRepeatSize", extent.strides[0].repeat, 0, kMaxRepeatSize);
  core.require_range(origin, "srcRepeatSize", extent.strides[1].repeat, 0, kMaxRepeatSize);

  Repeats repeats(core, origin, extent.mask, extent.repeats, lanes_in_repeat(8 * bytes));
  if (extent.repeats == 0) return core.report("nothing_to_do", origin, {{"field", "repeatTime"}});
  // In counter mode, the count is that of each repeat, which may then have any number of blocks.
  for (uint32_t row = 0; row < (repeats.counted() ? extent.repeats : 1); ++row) {
    Tensor tensors[2];
    for (int index : {0, 1}) {
      Tensor& tensor = tensors[index];
      tensor = {index, instruction.operands[index], Layout::strided(8 * bytes, extent.strides[index])};
      if (!repeats.counted()) continue;
      tensor.operand.address += row * tensor.layout.repeat_stride_bytes;
      tensor.layout.repeat_stride_bytes =
          repeats.lanes() / tensor.layout.block_lanes * tensor.layout.block_stride_bytes;
    }
    Sweep sweep(core, origin, repeats);
    sweep.allows_block_stride_zero = true;
    sweep.write(tensors[0]), sweep.read(tensors[1]);
    Copying work(bytes);
    sweep.run(work);
  }
}

const Handler<abi::Duplicate> duplicate_handler{duplicate, Chips::kSplit};
const Handler<abi::CopyLanes> copy_lanes_handler{copy_lanes, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine
