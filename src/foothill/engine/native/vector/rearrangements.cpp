// The instructions across lanes that only dav-3510 has.
#include "foothill/abi/dav_3510.h"
#include "vector/shuffle.h"

namespace foothill::engine::shuffles {
namespace {

void read_lane(Core& core, Origin origin, abi::ReadLane& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = bits_in(instruction.type) / 8;
  Shuffle step(core, origin);
  const char* lane = step.read(instruction.argument, instruction.source, bytes, std::max(bytes, 1u)).data;
  std::memcpy(&instruction.bits, lane, bytes);
  if (!step.tainted()) return;
  core.report("never_written_read", origin.with(instruction.argument), {{"memory", Memory::UB}},
              core.taint_cause(reinterpret_cast<uint64_t>(lane), {}));
}

// Two runs of lanes: two tensors, or the halves of one.
struct Pair {
  // As if the second run followed the first, or as if their lanes took turns.
  char* in_order(uint64_t lane) const { return runs[lane / count] + lane % count * bytes; }
  char* in_turns(uint64_t lane) const { return runs[lane % 2] + lane / 2 * bytes; }

  char* runs[2];
  uint64_t count, bytes;
};

void interleave(Core& core, Origin origin, const abi::Interleave& instruction) {
  if (!core.has(Pipe::V)) return;
  uint64_t bytes = element_bytes(core, origin, Taker::kInterleave, instruction.type);
  const char* field = instruction.one_source ? "srcCount" : "count";
  core.require_range(origin, field, instruction.count, 0, Repeats::kMaxCount);
  if (instruction.count % 2 != 0) {
    core.fail("partial_fractal", origin, {{"field", field}, {"value", instruction.count}, {"divisor", 2}});
  }
  if (idle(core, origin, field, instruction.count)) return;

  uint64_t count = instruction.count >> instruction.one_source;
  Shuffle step(core, origin);
  Tensor first = step.read(2, instruction.sources[0], instruction.count * bytes);
  Tensor second = instruction.one_source ? first : step.read(3, instruction.sources[1], count * bytes);
  Tensor results[] = {step.write(0, instruction.destinations[0], count * bytes),
                      step.write(1, instruction.destinations[1], count * bytes)};
  step.require_apart(results[0], results[1]);
  for (const Tensor& result : results) step.require_apart(result, first), step.require_apart(result, second);

  Pair from{{first.data, second.data + instruction.one_source * count * bytes}, count, bytes};
  Pair to{{results[0].data, results[1].data}, count, bytes};
  for (uint64_t lane = 0; lane < 2 * count; ++lane) {
    instruction.undoes ? step.move(to.in_turns(lane), from.in_order(lane), bytes)
                       : step.move(to.in_order(lane), from.in_turns(lane), bytes);
  }
}

void scatter(Core& core, Origin origin, const abi::Scatter& instruction) {
  if (!core.has(Pipe::V)) return;
  bool has_count = instruction.mask.form == abi::Mask::Form::kCount;
  uint32_t bytes = element_bytes(core, origin, Taker::kScatter, instruction.type, has_count);
  uint32_t lanes = lanes_in_repeat(8 * bytes);
  Repeats repeats(core, origin, instruction.mask, instruction.repeats, lanes);
  if (repeats.idle(core, origin)) return;
  if (instruction.base % bytes != 0) {
    core.report("indivisible", origin, {{"field", "dstBaseAddr"}, {"value", instruction.base}, {"divisor", bytes}});
  }

  Shuffle step(core, origin);
  Layout layout =
      has_count ? Layout::packed(8 * bytes, lanes) : Layout::strided(8 * bytes, {1, instruction.repeat_stride});
  Tensor source = step.read(1, instruction.source, repeats.cover(layout, core.spans[1]));
  Tensor offsets = step.read(2, instruction.offsets, repeats.cover(Layout::packed(32, lanes), core.spans[2]));
  auto [destination, picks] = look_up(step, 0, instruction.destination, instruction.base, offsets, bytes, true);
  step.require_apart(destination, source);

  std::vector<bool> taken(core.capacity(Memory::UB) / bytes);
  const Pick *start = picks.data(), *pick = start;
  repeats.for_each_run(lanes, [&](uint64_t repeat, uint32_t first, uint32_t count) {
    for (const char* from = source.data + layout.offset(repeat, first); count > 0; --count, from += bytes, ++pick) {
      if (taken[pick->address / bytes]) core.report("offset_repeats", origin.with(2), {{"index", pick - start}});
      taken[pick->address / bytes] = true;
      step.move(step.ub() + pick->address, from, bytes);
      if (!pick->written) step.mark(step.ub() + pick->address, bytes, false);
    }
  });
}

const Handler<abi::ReadLane> read_lane_handler{read_lane, Chips::k3510};
const Handler<abi::Interleave> interleave_handler{interleave, Chips::k3510};
const Handler<abi::Scatter> scatter_handler{scatter, Chips::k3510};

}  // namespace
}  // namespace foothill::engine::shuffles
