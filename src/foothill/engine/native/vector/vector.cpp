// The instructions of the table in engine/instructions.py, and the register that scales their conversions.
#include "arithmetic.h"
#include "core/chip.h"
#include "core/step.h"
#include "vector/conversions.h"
#include "vector/sweep.h"

namespace foothill::engine {
namespace {

using abi::Type;

struct ScaleRegister {
  uint64_t bits = 0;
  bool set = false;
};

uint64_t read_scale(Core& core, Origin origin) {
  const ScaleRegister& scale = core.unit<ScaleRegister>();
  if (!scale.set && traits_of(core).starts_with_scale) return Lane<half>::narrow(1).bits;
  if (!scale.set) core.report("no_scale", origin, {});
  return scale.bits;
}

template <class W>
constexpr Type kTypeOf = std::is_same_v<W, float> ? Type::kFloat
                         : sizeof(W) == 4         ? Type::kInt32
                                                  : Type::kInt64;

// Makes zeros of the numbers below `least`, and keeps their signs.
template <class W>
const W* flush(W* to, const W* from, uint32_t lanes, float least) {
  if constexpr (!std::is_same_v<W, float>) return from;
  for (uint32_t lane = 0; lane < lanes; ++lane) to[lane] = magnitude(from[lane]) < least ? from[lane] * 0 : from[lane];
  return to;
}

// Widens chunks of lanes to `W`, runs the operation's loops on them, and narrows the results.
template <class W>
class Calculation : public Work {
 public:
  Calculation(const abi::Lanewise& instruction, const Operation& operation, const Narrowing& narrowing)
      : instruction_(instruction), operation_(operation), narrowing_(narrowing) {
    if (operation.family != Family::kScalar && operation.family != Family::kShift) return;
    scalar_ = *load(instruction.source_type, &instruction.scalar, &scalar_, 1);
  }

  void compute(char* results, const char* const* sources, uint64_t total) override {
    Type source = instruction_.source_type, destination = instruction_.destination_type;
    uint32_t source_bits = bits_in(source), destination_bits = bits_in(destination);
    Type wider = destination_bits > source_bits ? destination : source;
    bool binary = operation_.family == Family::kBinary;
    bool scalar = operation_.family == Family::kScalar || operation_.family == Family::kShift;
    float least = !narrowing_.flushes ? 0 : source == Type::kHalf ? 0x1p-14f : 0x1p-126f;
    Loops<W> loops = std::get<Loops<W>>(operation_.loops);
    if (scalar && filled_ < std::min<uint64_t>(total, kChunkLanes)) {
      filled_ = std::min<uint64_t>(total, kChunkLanes);
      std::fill_n(b_, filled_, scalar_);
    }

    for (uint64_t done = 0; done < total; done += kChunkLanes) {
      uint32_t lanes = std::min<uint64_t>(kChunkLanes, total - done);
      uint64_t from = done * source_bits / 8, to = done * destination_bits / 8;
      Inputs<W> in{load(source, sources[0] + from, a_, lanes), b_, d_, r_, instruction_.mode != 0};
      if (binary) in.b = load(source, sources[1] + from, b_, lanes);
      if (operation_.flexible && instruction_.mode != 0) std::swap(in.a, in.b);
      if (least != 0) in.a = flush(a_, in.a, lanes, least);
      if (least != 0 && binary) in.b = flush(b_, in.b, lanes, least);
      if (operation_.accumulates) in.d = load(destination, sources[1 + binary] + to, d_, lanes);
      if (loops.second != nullptr) {
        loops.first(r_, in, lanes);
        if (wider != kTypeOf<W>) {
          store(wider, rounded_, r_, lanes, narrowing_);
          in.r = load(wider, rounded_, r_, lanes);
        }
      }
      Loop<W> last = loops.second != nullptr ? loops.second : loops.first;
      if (last == nullptr) {
        store(destination, results + to, in.a, lanes, narrowing_);
      } else if (destination == kTypeOf<W> && least == 0) {
        last(reinterpret_cast<W*>(results + to), in, lanes);
      } else {
        last(r_, in, lanes);
        store(destination, results + to, least != 0 ? flush(r_, r_, lanes, least) : r_, lanes, narrowing_);
      }
    }
  }

 private:
  const abi::Lanewise& instruction_;
  const Operation& operation_;
  Narrowing narrowing_;
  W scalar_ = 0;
  uint64_t filled_ = 0;  // lanes of `b_` that hold the scalar
  alignas(64) W a_[kChunkLanes], b_[kChunkLanes], d_[kChunkLanes], r_[kChunkLanes], rounded_[kChunkLanes];
};

template <class W>
void calculate(Sweep& sweep, const abi::Lanewise& instruction, const Operation& operation, const Narrowing& narrowing) {
  Calculation<W> work(instruction, operation, narrowing);
  sweep.run(work);
}

// Returns whether the instruction runs.
bool check_parameters(Core& core, Origin origin, const abi::Lanewise& instruction, const Arithmetic& arithmetic,
                      const Repeats& repeats) {
  Type source = instruction.source_type, destination = instruction.destination_type;
  if (arithmetic.operation->family == Family::kShift) {
    int64_t bits, most = traits_of(core).limits_shifts ? bits_in(source) : INT64_MAX;
    core.require_range(origin, "scalarValue", *load(source, &instruction.scalar, &bits, 1), 0, most);
  }
  if (arithmetic.operation->family != Family::kCast) return true;
  if (source == Type::kInt4 || destination == Type::kInt4) {
    constexpr LaneSet kEvenLanes = ~LaneSet{0} / 3;
    LaneSet last = repeats.count() == 0 ? 0 : repeats.active(repeats.count() - 1);
    if ((last ^ last >> 1) & kEvenLanes) core.fail("split_byte", origin, {});
  }
  if (instruction.mode < 32 && arithmetic.round_modes >> instruction.mode & 1) return true;
  core.report("wrong_round_mode", origin,
              {{"mode", instruction.mode},
               {"allowed", arithmetic.round_modes},
               {"destination", destination},
               {"source", source}});
  return false;
}

Narrowing narrowing_of(Core& core, Origin origin, const abi::Lanewise& instruction, const Operation& operation) {
  const ControlRegister& control = core.unit<ControlRegister>();
  Narrowing how;
  if (operation.family == Family::kCast) how.rounding = static_cast<Rounding>(instruction.mode);
  how.saturates_reals = control.saturates_reals();
  how.saturates_integers = (operation.overflow == Overflow::kIntegerMode && control.saturates_integers()) ||
                           (operation.overflow == Overflow::kCastMode && control.saturates_casts());
  how.flushes = operation.has_algorithms && instruction.mode == 0 && traits_of(core).flushes_subnormals;
  if (operation.overflow == Overflow::kCastMode && traits_of(core).can_release_casts && !control.governs_casts()) {
    core.fail("not_built", origin, {{"what", "bit 60 of CTRL cleared"}});
  }
  if (instruction.source_type == Type::kInt32 && instruction.destination_type == Type::kHalf) {
    how.scale = Lane<half>::widen({static_cast<uint16_t>(read_scale(core, origin))});
    how.rectifies = operation.rectifies;
  }
  return how;
}

Arithmetic arithmetic_of(Core& core, Origin origin, const abi::Lanewise& instruction) {
  Type source = instruction.source_type, destination = instruction.destination_type;
  Arithmetic found = find_arithmetic(instruction.operation, destination, source);
  if (found.operation == nullptr || (found.newer && core.arch() != 3510)) {
    core.fail(
        "wrong_types", origin,
        {{"opcode", instruction.operation}, {"destination", destination}, {"source", source}, {"arch", core.arch()}});
  }
  if (!found.built)
    core.fail("type_not_built", origin, {{"type", destination == Type::kDouble ? destination : source}});
  if (found.needs_count && !has_count(instruction.extent)) {
    core.fail("counted_type", origin, {{"type", source}});
  }
  return found;
}

void lanewise(Core& core, Origin origin, const abi::Lanewise& instruction) {
  if (!core.has(Pipe::V)) return;
  Type source = instruction.source_type, destination = instruction.destination_type;
  Arithmetic arithmetic = arithmetic_of(core, origin, instruction);
  const Operation& operation = *arithmetic.operation;

  const abi::Extent& extent = instruction.extent;
  Sweep sweep(core, origin, extent, lanes_in_repeat(std::max(bits_in(source), bits_in(destination))));
  if (!check_parameters(core, origin, instruction, arithmetic, sweep.repeats())) return;
  Tensor results{0, instruction.operands[0], sweep.layout(extent, 0, bits_in(destination))};
  for (int index = 1; index <= (operation.family == Family::kBinary ? 2 : 1); ++index) {
    sweep.read({index + (operation.flexible && instruction.mode != 0), instruction.operands[index],
                sweep.layout(extent, index, bits_in(source))});
  }
  if (operation.accumulates) sweep.read(results);
  sweep.write(results);
  sweep.forwards = operation.forwards && source != Type::kInt16;

  Narrowing narrowing = narrowing_of(core, origin, instruction, operation);
  bool needs_room = operation.overflow == Overflow::kIntegerMode && narrowing.saturates_integers;
  if (arithmetic.width == Width::kFloat) return calculate<float>(sweep, instruction, operation, narrowing);
  if (needs_room && arithmetic.width == Width::kInt64) {
    core.fail("not_built", origin, {{"what", "SaturationMode::INT on uint32_t or a 64-bit type"}});
  }
  if (arithmetic.width == Width::kInt64 || needs_room)
    return calculate<int64_t>(sweep, instruction, operation, narrowing);
  calculate<int32_t>(sweep, instruction, operation, narrowing);
}

// From int16_t to bytes, with one set of parameters for each lane of a block.
class Quantization : public Work {
 public:
  static constexpr uint32_t kBlockLanes = kBlockBytes / sizeof(int16_t);

  void set(uint32_t lane, uint64_t parameters) {
    scales_[lane] = bit_cast<float>(static_cast<uint32_t>(parameters) & 0xffffe000);  // 10 bits of fraction
    offsets_[lane] = static_cast<int>((parameters >> 37 & 0x1ff) ^ 0x100) - 0x100;
    least_[lane] = parameters >> 46 & 1 ? -128 : 0;
  }

  void compute(char* results, const char* const* sources, uint64_t lanes) override {
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      uint32_t set = lane % kBlockLanes;
      float value = __builtin_rintf(reinterpret_cast<const int16_t*>(sources[0])[lane] * scales_[set] + offsets_[set]);
      results[lane] = value != value ? 0 : static_cast<int>(std::clamp(value, least_[set], least_[set] + 255));
    }
  }

  LaneSet trace(const char* const*, const LaneSet* written) override { return always_traced ? 0 : written[0]; }

 private:
  float scales_[kBlockLanes], offsets_[kBlockLanes], least_[kBlockLanes];
};

void quantize(Core& core, Origin origin, const abi::Quantize& instruction) {
  if (!core.has(Pipe::V)) return;
  if (instruction.source_type == Type::kInt32) core.require_type(origin, instruction.destination_type, {Type::kHalf});
  core.require_type(origin, instruction.source_type, {Type::kInt16, Type::kInt32});
  core.require_type(origin, instruction.destination_type, {Type::kInt8, Type::kUint8});
  Sweep sweep(core, origin, instruction.extent, kRepeatBytes / sizeof(int16_t));
  Layout halves = sweep.layout(instruction.extent, 0, 16);
  halves.lane_bits = 8, halves.first_byte = instruction.upper_half ? kBlockBytes / 2 : 0;
  sweep.read({1, instruction.source, sweep.layout(instruction.extent, 1, 16)});
  sweep.write({0, instruction.destination, halves});

  Quantization work;
  uint64_t scale = read_scale(core, origin), table[Quantization::kBlockLanes];
  std::fill(std::begin(table), std::end(table), scale);
  if (instruction.per_lane) {
    Step step(core, origin, Pipe::V);
    std::memcpy(table, step.read(-1, {(scale & 0x3fff) * kBlockBytes, 0, Memory::UB}, sizeof table), sizeof table);
    work.always_traced = step.tainted();
  }
  for (uint32_t lane = 0; lane < Quantization::kBlockLanes; ++lane) work.set(lane, table[lane]);
  sweep.run(work);
}

void set_scale(Core& core, Origin, const abi::SetScale& instruction) {
  core.unit<ScaleRegister>() = {instruction.bits, true};
}

const Handler<abi::Lanewise> lanewise_handler{lanewise, Chips::kSplit};
const Handler<abi::Quantize> quantize_handler{quantize, Chips::kSplit};
const Handler<abi::SetScale> set_scale_handler{set_scale, Chips::kSplit};

}  // namespace

// The form that the first kernel binaries call.
void vector(Core& core, Origin origin, const abi::Vector& old) {
  abi::Lanewise instruction{old.opcode, old.type, old.type, 0, {}, old.scalar, {}};
  instruction.extent = {{static_cast<abi::Mask::Form>(old.form), {old.lanes[0], old.lanes[1]}}, old.repeats, {}};
  for (int index = 0; index < 3; ++index) {
    instruction.operands[index] = old.operands[index];
    instruction.extent.strides[index] = {old.strides[index].block, old.strides[index].repeat};
  }
  lanewise(core, origin, instruction);
}

}  // namespace foothill::engine
