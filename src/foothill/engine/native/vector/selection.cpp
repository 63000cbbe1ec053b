// Compare and Select, and the register between them.
#include "core/chip.h"
#include "core/step.h"
#include "library/arrays.h"
#include "vector/conversions.h"
#include "vector/sweep.h"

namespace foothill::engine {
namespace {

using abi::Type;

// Holds results of Compare, or else what Select needs beside its tensors: bits, a scalar or an address.
struct CompareRegister {
  LaneSet bits = 0, written = 0;
};

constexpr uint64_t kScratchBytes = 8192;  // at the top of UB, which the vendor's library keeps for itself

enum Comparison : uint8_t { kLess, kGreater, kEqual, kAtMost, kAtLeast, kUnequal };  // as CMPMODE
enum Selection : uint8_t { kByRegister, kWithScalar, kByTensor };                    // as SELMODE

uint32_t lanes_of(Type type) { return lanes_in_repeat(bits_in(type)); }

template <class W>
class Comparing : public Work {
 public:
  Comparing(const abi::Compare& instruction, uint8_t mode, CompareRegister& state)
      : instruction_(instruction), mode_(mode), state_(state) {
    always_traced = instruction.to_register;
    if (instruction.with_scalar) std::fill_n(b_, kChunkLanes, W{*load(instruction.type, &instruction.scalar, b_, 1)});
  }

  void compute(char* results, const char* const* sources, uint64_t total) override {
    if (instruction_.to_register) results = reinterpret_cast<char*>(&state_.bits);
    for (uint64_t done = 0; done < total; done += kChunkLanes) {
      uint32_t lanes = std::min<uint64_t>(kChunkLanes, total - done);
      uint64_t from = done * bits_in(instruction_.type) / 8, truths[kChunkLanes / 8] = {};
      const W* a = load(instruction_.type, sources[0] + from, a_, lanes);
      const W* b = instruction_.with_scalar ? b_ : load(instruction_.type, sources[1] + from, b_, lanes);
      test(reinterpret_cast<uint8_t*>(truths), a, b, lanes);
      // The product gathers the low bits of eight bytes in its top byte.
      for (uint32_t byte = 0; byte < (lanes + 7) / 8; ++byte) {
        results[done / 8 + byte] = truths[byte] * 0x0102040810204080 >> 56;
      }
    }
  }

  LaneSet trace(const char* const*, const LaneSet* written) override {
    if (instruction_.to_register) state_.written = written[0] & written[1];
    return written[0] & written[1];
  }

 private:
  // On dav-2201, even NE is false for NaN. That dav-3510 agrees is a guess.
  void test(uint8_t* __restrict truths, const W* a, const W* b, uint64_t lanes) const {
    uint8_t mode = mode_;
    bool less = mode == kLess || mode == kAtMost || mode == kUnequal;
    bool greater = mode == kGreater || mode == kAtLeast || mode == kUnequal;
    bool equal = mode == kEqual || mode == kAtMost || mode == kAtLeast;
    for (uint64_t i = 0; i < lanes; ++i) {
      truths[i] = (less & (a[i] < b[i])) | (greater & (a[i] > b[i])) | (equal & (a[i] == b[i]));
    }
  }

  const abi::Compare& instruction_;
  uint8_t mode_;
  CompareRegister& state_;
  W a_[kChunkLanes], b_[kChunkLanes];
};

template <class W>
void compare_as(Sweep& sweep, const abi::Compare& instruction, uint8_t mode, CompareRegister& state) {
  Comparing<W> work(instruction, mode, state);
  sweep.run(work);
}

// Into a tensor, Compare works on whole repeats, and neither reads nor sets the mask register.
Repeats compared_repeats(Core& core, Origin origin, const abi::Compare& instruction) {
  const abi::Extent& extent = instruction.extent;
  uint32_t lanes = lanes_of(instruction.type);
  if (instruction.to_register) return {core, origin, extent.mask, 1, lanes};
  if (extent.mask.form != abi::Mask::Form::kCount) return {uint64_t{extent.repeats} * lanes, lanes, "repeatTime"};
  uint64_t count = extent.mask.words[0];
  core.require_range(origin, "count", count, 0, Repeats::kMaxCount);
  if (traits_of(core).compares_partial_repeats) return {count, lanes};
  if (count % lanes != 0) core.report("partial_repeat", origin, {{"count", count}, {"lanes", lanes}});
  return {count / lanes * lanes, lanes, count == 0 ? "count" : nullptr};
}

void compare(Core& core, Origin origin, const abi::Compare& instruction) {
  if (!core.has(Pipe::V)) return;
  Type type = instruction.type;
  require_taken(core, origin, instruction.to_register ? Taker::kCompareToRegister : Taker::kCompare, type,
                has_count(instruction.extent));
  core.require_range(origin, "cmpMode", instruction.mode, kLess, kUnequal);
  bool real = type == Type::kHalf || type == Type::kBfloat16 || type == Type::kFloat;
  uint8_t mode = instruction.mode;
  if (!real && mode != kEqual && !traits_of(core).orders_integers) {
    core.report("integers_ordered", origin, {{"mode", mode}});
    mode = kEqual;
  }

  Sweep sweep(core, origin, compared_repeats(core, origin, instruction));
  for (int index = 1; index <= (instruction.with_scalar ? 1 : 2); ++index) {
    Layout layout = sweep.layout(instruction.extent, index, bits_in(type));
    sweep.read({index - instruction.to_register, instruction.operands[index], layout});
  }
  if (!instruction.to_register) sweep.write({0, instruction.operands[0], Layout::packed(1, lanes_of(type))});
  CompareRegister& state = core.unit<CompareRegister>();
  LaneSet before = state.bits;
  bool wide = type == Type::kUint32 || type == Type::kInt64;
  (real ? compare_as<float> : wide ? compare_as<int64_t> : compare_as<int32_t>)(sweep, instruction, mode, state);
  if (instruction.to_register && sweep.repeats().count() != 0) {
    LaneSet active = sweep.repeats().active(sweep.repeats().count() - 1);
    state.bits = (state.bits & active) | (before & ~active), state.written |= ~active;
  }
}

void move_compare_mask(Core& core, Origin origin, const abi::MoveCompareMask& instruction, int argument) {
  require_ub(core, origin.with(argument), instruction.operand);
  CompareRegister& state = core.unit<CompareRegister>();
  // The register is half a block, and may lie in either half.
  core.check_alignment(origin.with(argument), instruction.operand, sizeof state.bits);
  abi::Operand block = instruction.operand;
  uint64_t offset = block.address % kBlockBytes;
  block.address -= offset;
  core.spans[0].clear(), core.spans[0].add(offset, sizeof state.bits);

  Step step(core, origin, Pipe::V);
  if (instruction.stores) {
    char* to = step.write(argument, block, core.spans[0]) + offset;
    std::memcpy(to, &state.bits, sizeof state.bits);
    for (uint32_t byte = 0; byte < sizeof state.bits; ++byte) step.mark(to + byte, 1, state.written >> 8 * byte & 0xff);
  } else {
    const char* from = step.read(argument, block, core.spans[0]) + offset;
    std::memcpy(&state.bits, from, sizeof state.bits);
    state.written = 0;
    for (uint32_t byte = 0; byte < sizeof state.bits; ++byte) {
      if (step.written(from + byte, 1)) state.written |= LaneSet{0xff} << 8 * byte;
    }
  }
}

void move_compare_mask_alone(Core& core, Origin origin, const abi::MoveCompareMask& instruction) {
  if (core.has(Pipe::V)) move_compare_mask(core, origin, instruction, 0);
}

// Its sources are src0, then src1 unless that is the register's scalar, then the bits unless they are the register.
template <class T>
class Selecting : public Work {
 public:
  Selecting(const abi::Select& instruction, const CompareRegister& state)
      : mode_(instruction.mode), flip_(instruction.scalar_first ? 0xff : 0), state_(state) {
    LaneSet used = leading_lanes(mode_ == kByRegister ? kLanes : mode_ == kWithScalar ? 8 * sizeof(T) : 0);
    always_traced = (state.written & used) != used;
    std::fill_n(scalars_, 8, static_cast<T>(state.bits));
  }

  void compute(char* results, const char* const* sources, uint64_t lanes) override {
    const uint8_t* bits = bits_in_use(sources);
    uint64_t wrap = mode_ == kByRegister ? kLanes / 8 - 1 : ~uint64_t{0};
    for (uint64_t byte = 0; byte * 8 < lanes; ++byte) {
      const T* a = reinterpret_cast<const T*>(sources[0]) + 8 * byte;
      const T* b = mode_ == kWithScalar ? scalars_ : reinterpret_cast<const T*>(sources[1]) + 8 * byte;
      T* to = reinterpret_cast<T*>(results) + 8 * byte;
      uint8_t chosen = bits[byte & wrap] ^ flip_;
      lanes - 8 * byte >= 8 ? blend(to, a, b, chosen, 8) : blend(to, a, b, chosen, lanes % 8);
    }
  }

  LaneSet trace(const char* const* sources, const LaneSet* written) override {
    LaneSet known = mode_ == kByRegister ? state_.written : written[mode_ == kWithScalar ? 1 : 2], bits = 0;
    for_each_run(known, 8,
                 [&](uint32_t first, uint32_t) { bits |= LaneSet{bits_in_use(sources)[first / 8]} << first / 8 * 8; });
    if (flip_ != 0) bits = ~bits;
    LaneSet second = mode_ != kWithScalar ? written[1] : always_traced ? 0 : ~LaneSet{0};
    return known & ((bits & written[0]) | (~bits & second));
  }

 private:
  static constexpr uint32_t kLanes = kRepeatBytes / sizeof(T);

  static void blend(T* to, const T* a, const T* b, T bits, uint32_t lanes) {
    constexpr T kBits[] = {1, 2, 4, 8, 16, 32, 64, 128};
#pragma GCC ivdep
#pragma GCC unroll 1  // as a loop, it becomes one vector instruction
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      T first = a[lane], second = b[lane];
      to[lane] = bits & kBits[lane] ? first : second;
    }
  }

  const uint8_t* bits_in_use(const char* const* sources) const {
    const void* bits =
        mode_ == kByRegister ? static_cast<const void*>(&state_.bits) : sources[mode_ == kWithScalar ? 1 : 2];
    return static_cast<const uint8_t*>(bits);
  }

  uint8_t mode_, flip_;
  const CompareRegister& state_;
  T scalars_[8];
};

template <class T>
void select_as(Sweep& sweep, const abi::Select& instruction, const CompareRegister& state) {
  Selecting<T> work(instruction, state);
  sweep.run(work);
}

// The vendor's library gets a scalar or an address into the register by way of UB, and so destroys what was there.
void load_through_scratch(Core& core, Origin origin, uint64_t value, uint32_t value_bytes) {
  constexpr uint32_t kCopies = 32;
  CompareRegister& state = core.unit<CompareRegister>();
  state = {value, ~LaneSet{0}};
  if (!traits_of(core).selects_through_scratch) return;
  Step step(core, origin, Pipe::V);
  char* scratch = step.write(-1, {core.capacity(Memory::UB) - kScratchBytes, 0, Memory::UB}, kCopies * value_bytes);
  for (uint32_t copy = 0; copy < kCopies; ++copy) std::memcpy(scratch + copy * value_bytes, &value, value_bytes);
  step.mark(scratch, kCopies * value_bytes, false);
  std::memcpy(&state.bits, scratch, sizeof state.bits);
}

void select(Core& core, Origin origin, const abi::Select& instruction) {
  if (!core.has(Pipe::V)) return;
  require_taken(core, origin, Taker::kSelect, instruction.type, has_count(instruction.extent));
  uint8_t mode = instruction.mode;
  if (mode > kByTensor || (mode == kWithScalar) != instruction.with_scalar) {
    core.fail("wrong_select_mode", origin, {{"mode", mode}, {"scalar", instruction.with_scalar}});
  }
  uint32_t bits = bits_in(instruction.type), lanes = lanes_of(instruction.type);
  if (bits == 8 && mode == kByRegister) core.fail("not_built", origin, {{"what", "VSEL_CMPMASK_SPR on bytes"}});
  const CompareRegister& state = core.unit<CompareRegister>();
  uint64_t base = core.local_base(Memory::UB);
  bool names_bits = instruction.loads_register || instruction.with_scalar;
  Tensor chooser{names_bits ? 1 : -1, instruction.bits, Layout::packed(1, lanes)};
  if (instruction.loads_register) {
    if (mode == kByRegister) move_compare_mask(core, origin, {instruction.bits, false}, 1);
    if (mode == kWithScalar) load_through_scratch(core, origin, instruction.scalar, bits / 8);
    if (mode == kByTensor) load_through_scratch(core, origin, base + instruction.bits.address, 4);
    core.flags.barrier(origin, Pipe::V);
  } else if (mode == kByTensor) {
    chooser.operand = operand_in(core, Memory::UB, static_cast<uint32_t>(state.bits));
  }

  Sweep sweep(core, origin, instruction.extent, lanes);
  for (int index = 1; index <= (instruction.with_scalar ? 1 : 2); ++index) {
    sweep.read({index + names_bits + instruction.scalar_first, instruction.operands[index],
                sweep.layout(instruction.extent, index, bits)});
  }
  if (mode != kByRegister) sweep.read(chooser);
  sweep.write({0, instruction.operands[0], sweep.layout(instruction.extent, 0, bits)});
  constexpr decltype(&select_as<uint8_t>) kByWidth[] = {select_as<uint8_t>, select_as<uint16_t>, select_as<uint32_t>,
                                                        select_as<uint64_t>};
  kByWidth[__builtin_ctz(bits / 8)](sweep, instruction, state);
  if (instruction.extent.mask.form == abi::Mask::Form::kCount && !instruction.with_scalar)
    core.flags.barrier(origin, Pipe::V);
}

const Handler<abi::Compare> compare_handler{compare, Chips::kSplit};
const Handler<abi::MoveCompareMask> move_compare_mask_handler{move_compare_mask_alone, Chips::kSplit};
const Handler<abi::Select> select_handler{select, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine
