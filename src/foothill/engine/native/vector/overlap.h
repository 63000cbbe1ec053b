// The rule `operand-overlap`.
//
// Within a repeat, a source must be the very lanes of the destination, or apart from it. Operands with different
// widths or block strides cannot coincide, yet the vendor's library narrows and compacts in place. So those are
// judged by order alone: no lane may read what an earlier one has written. The same holds from repeat to repeat.
#pragma once

#include "vector/sweep.h"

namespace foothill::engine::overlap {

// Whether the hardware hands one repeat's results to the next: to this source, or only to the other one.
enum class Forwarding : uint8_t { kNone, kToOtherSource, kAllowed };

// One bit for each byte of UB that the instruction has written so far.
struct WrittenBlocks {
  std::vector<uint32_t> bytes;
};

// The bytes of an operand that take part in one eighth of a repeat. They never cross a block.
struct Share {
  uint64_t block;
  uint32_t bytes;

  uint64_t first_byte(uint32_t among) const { return block * kBlockBytes + __builtin_ctz(bytes & among); }
};

class Shares {
 public:
  Shares(const Tensor& tensor, uint32_t lanes) : tensor_(tensor), lanes_(lanes / kBlocksPerRepeat) {}

  void select(LaneSet active) {
    uint32_t bits = tensor_.layout.lane_bits;
    std::fill_n(bytes_, kBlocksPerRepeat, 0);
    for_each_run(active, lanes_, [&](uint32_t first, uint32_t count) {
      uint32_t start = first % lanes_ * bits;
      bytes_[first / lanes_] |= (uint64_t{1} << (start + count * bits + 7) / 8) - (uint64_t{1} << start / 8);
    });
  }

  Share at(uint64_t repeat, uint32_t eighth) const {
    uint64_t address = tensor_.operand.address + tensor_.layout.offset(repeat, eighth * lanes_);
    return {address / kBlockBytes, bytes_[eighth] << address % kBlockBytes};
  }

 private:
  const Tensor& tensor_;
  uint32_t lanes_, bytes_[kBlocksPerRepeat];
};

inline uint64_t repeat_reach(const Layout& layout, uint32_t lanes) {
  return layout.offset(0, lanes - 1) + (layout.lane_bits + 7) / 8;
}

// Holds at least all that the operand touches.
inline Range hull(const Tensor& tensor, const Repeats& repeats) {
  uint64_t last = (repeats.count() - 1) * tensor.layout.repeat_stride_bytes;
  return {tensor.operand.address, tensor.operand.address + last + repeat_reach(tensor.layout, repeats.lanes())};
}

inline bool same_pace(const Layout& a, const Layout& b) {
  return a.lane_bits == b.lane_bits && a.block_stride_bytes == b.block_stride_bytes;
}

// Settles the common cases without a walk.
inline bool plainly_safe(const Repeats& repeats, const Tensor& destination, const Tensor& source,
                         Forwarding forwarding) {
  const Layout &to = destination.layout, &from = source.layout;
  Range written = hull(destination, repeats), read = hull(source, repeats);
  if (written.end <= read.start || read.end <= written.start) return true;
  if (read.start == written.start && same_pace(to, from) && to.repeat_stride_bytes == from.repeat_stride_bytes) {
    return forwarding == Forwarding::kAllowed || to.repeat_stride_bytes >= repeat_reach(to, repeats.lanes());
  }
  bool packed = to.is_packed(repeats.lanes()) && from.is_packed(repeats.lanes());
  return packed && read.start >= written.start && from.lane_bits > to.lane_bits;
}

// Reports a source that overlaps the destination in a forbidden way. Both must lie within UB.
inline void check(Core& core, Origin origin, const Repeats& repeats, const Tensor& destination, const Tensor& source,
                  Forwarding forwarding) {
  if (plainly_safe(repeats, destination, source, forwarding)) return;
  origin = origin.with(source.argument);
  bool in_step = same_pace(destination.layout, source.layout);
  Range written = hull(destination, repeats);
  uint64_t first_block = written.start / kBlockBytes;
  std::vector<uint32_t>& earlier = core.unit<WrittenBlocks>().bytes;
  earlier.assign(std::min(written.end, core.capacity(Memory::UB)) / kBlockBytes + 1 - first_block, 0);

  Shares results(destination, repeats.lanes()), inputs(source, repeats.lanes());
  for (uint64_t repeat = 0; repeat < repeats.count(); ++repeat) {
    if (repeat == 0 || repeat + 1 == repeats.count()) {
      results.select(repeats.active(repeat)), inputs.select(repeats.active(repeat));
    }
    Share writes[kBlocksPerRepeat];
    for (uint32_t eighth = 0; eighth < kBlocksPerRepeat; ++eighth) writes[eighth] = results.at(repeat, eighth);

    for (uint32_t eighth = 0; eighth < kBlocksPerRepeat; ++eighth) {
      Share read = inputs.at(repeat, eighth);
      if (read.block - first_block >= earlier.size()) continue;
      for (uint32_t other = 0; other < (in_step ? kBlocksPerRepeat : eighth); ++other) {
        Share write = writes[other];
        if (other == eighth || write.block != read.block || (write.bytes & read.bytes) == 0) continue;
        return core.report("overlap_in_repeat", origin,
                           {{"destination", destination.argument}, {"offset", read.first_byte(write.bytes)}});
      }
      uint32_t stale = earlier[read.block - first_block];
      if ((stale & read.bytes) == 0 || forwarding == Forwarding::kAllowed) continue;
      return core.report("overlap_across_repeats", origin,
                         {{"destination", destination.argument},
                          {"offset", read.first_byte(stale)},
                          {"repeat", repeat},
                          {"forwards", forwarding == Forwarding::kToOtherSource}});
    }
    for (Share write : writes) {
      if (write.bytes != 0) earlier[write.block - first_block] |= write.bytes;
    }
  }
}

}  // namespace foothill::engine::overlap
