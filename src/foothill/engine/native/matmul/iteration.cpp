// Iterate, IterateAll and GetTensorC: the order of the tiles, and who waits for what.
#include "matmul/iteration.h"

#include <utility>

#include "foothill/abi/cores.h"

namespace foothill::engine::matmul {
namespace {

using Answer = abi::MatmulAnswer;
using Tiles = abi::MatmulOptions::Tiles;

constexpr uint8_t kCubeAndVectors = 2;  // a mode of the cross-core flags

uint64_t depth_count(const Matmul& matmul) {
  return matmul.options().partial_output ? count_of(matmul.job.k, matmul.tiling().baseK) : 1;
}

bool both_share(const Core& core, const Matmul& matmul) {
  return !core.on_cube() && matmul.setup.a.shared && matmul.setup.b.shared;
}

template <class Instruction>
void issue(Core& core, Origin origin, Instruction instruction) {
  execute(core, origin, Instruction::kOpcode, &instruction, sizeof instruction);
}

void start(Core& core, Origin origin, Matmul& matmul) {
  if (matmul.setup.a.layout != Layout::kNone) fail_mistake(core, origin, "batches_only");
  if (matmul.next == 0) matmul.job = begin_job(core, origin, matmul);
}

void require_free_l0c(Core& core, Origin origin, Matmul& matmul) {
  if (matmul.waiting && !matmul.waiting->skipped) report_mistake(core, origin, "tile_not_taken", matmul.computed);
  matmul.waiting.reset();
}

// Computes and stores the job's remaining tiles. In sequence, each takes the room of a whole one.
template <class OnStored>
void finish_job(Core& cube, Origin origin, Matmul& matmul, Target target, bool adds, OnStored on_stored) {
  for (uint64_t count = tile_count(matmul); matmul.next < count; ++matmul.next) {
    Tile tile = tile_at(matmul, matmul.next);
    if (!tile.skipped) compute(cube, origin, matmul, tile, adds);
    store(cube, origin, matmul, tile, target);
    on_stored(tile, target.place);
    if (target.sequential)
      target.place = target.place.after(matmul.tiling().baseM * matmul.tiling().baseN, matmul.setup.c.type);
  }
}

void iterate_ahead(Core& core, Origin origin, Matmul& matmul, bool adds) {
  require_parcels(core, origin);
  if (!matmul.workspace) fail_mistake(core, origin, "no_workspace");
  const abi::MatrixType& c = matmul.setup.c;
  uint64_t size = element_bits(c.type) / 8, room = matmul.tiling().baseM * matmul.tiling().baseN;
  Target target{matmul.workspace, -1, 0, true, Atomics::Operation::kNone};
  std::deque<Delivery>& deliveries = matmul.deliveries;
  deliveries.clear();
  Knowledge done = on_cube(core, origin, [&](Core& cube, Origin here) {
    finish_job(cube, here, matmul, target, adds, [&](const Tile& tile, const Place& place) {
      uint64_t row = tile.width * size, local = c.format == Format::kAlignedND ? round_up(row, kBlockBytes) : row;
      Delivery delivery{
          cube.traffic.release(Pipe::FIX), place.operand.address, room, tile.height, row, row, local, true};
      if (c.format == Format::kNZ)
        delivery.rows = 1, delivery.row_bytes = delivery.local_pitch = tile.sum_bytes() / kSumBytes * size;
      if (tile.skipped) delivery.rows = 0;
      deliveries.push_back(delivery);
    });
  });
  for (size_t index = kSeparateAnswers; index < deliveries.size(); ++index) deliveries[index].done = done;
  matmul.next = 0;
}

void iterate_into(Core& core, Origin origin, Matmul& matmul, const Tile& tile, bool adds, const abi::Operand& sums) {
  cube::require_memory(core, origin, sums, {Memory::L0C});
  if (tile.skipped) return;
  if (adds) load_sums(core, origin, matmul, tile, sums);
  compute(core, origin.with(-1), matmul, tile, adds);
  leave_sums(core, origin, matmul, tile, sums);
}

void iterate_once(Core& core, Origin origin, abi::IterateOnce& once) {
  Matmul& matmul = find(core, once.matmul);
  if (both_share(core, matmul) || matmul.options().tiles == Tiles::kThreeByThree)
    fail_mistake(core, origin, "all_only");
  if (matmul.options().outer_product ||
      (matmul.options().schedule == Schedule::kSpecialMdl && matmul.tiling().stepN > 1)) {
    core.fail("not_built", origin, {{"what", "a configuration that computes two tiles at once"}});
  }
  start(core, origin, matmul);
  once.more = matmul.next < tile_count(matmul);
  if (!once.more) return;
  Tile tile = tile_at(matmul, matmul.next);
  if (once.adds) matmul.bias = matmul.job.bias = {};
  if (once.sums.memory != Memory::MAX) {
    iterate_into(core, origin.with(1), matmul, tile, once.adds, once.sums);
  } else if (matmul.setup.c.memory == Memory::L0C) {
    fail_mistake(core, origin, "no_sums");
  } else if (once.adds && tile_count(matmul) > depth_count(matmul)) {
    fail_mistake(core, origin, "adds_to_several");
  } else if (once.ahead) {
    if (matmul.next == 0) require_free_l0c(core, origin, matmul), iterate_ahead(core, origin, matmul, once.adds);
  } else {
    if (!once.adds) require_free_l0c(core, origin, matmul);
    if (!tile.skipped)
      on_cube(core, origin, [&](Core& cube, Origin here) { compute(cube, here, matmul, tile, once.adds); });
    matmul.waiting = tile, matmul.computed = origin;
  }
  ++matmul.next;
}

void get_tile(Core& core, Origin origin, abi::GetTile& get) {
  Matmul& matmul = find(core, get.matmul);
  if (!matmul.waiting) fail_mistake(core, origin, "no_tile", matmul.computed);
  Target target = target_of(core, origin, matmul, get.output);
  Knowledge done =
      on_cube(core, origin, [&](Core& cube, Origin here) { store(cube, here, matmul, *matmul.waiting, target); });
  matmul.waiting.reset();
  conclude(core, origin, matmul, done, get.answer, get.output, target);
}

// The first vector core asks for both, and flags tell the cube core that both have come, and them that it is done.
void iterate_all_for_both(Core& core, Origin origin, Matmul& matmul, const Target& target, Answer answer) {
  if (target.place.operand.memory != Memory::GM) fail_mistake(core, origin, "all_only");
  auto done_flag = static_cast<uint16_t>(2 * matmul.setup.place);
  issue(core, origin, abi::CrossCoreSet{kCubeAndVectors, Pipe::MTE3, abi::kMatmulStartFlag});
  if (core.assignment().sub_block == 0) {
    on_cube(core, origin, [&](Core& cube, Origin here) {
      issue(cube, here, abi::CrossCoreWait{abi::kMatmulStartFlag});
      finish_job(cube, here, matmul, target, false, [](auto&&...) {});
      if (answer != Answer::kNever) issue(cube, here, abi::CrossCoreSet{kCubeAndVectors, Pipe::FIX, done_flag});
    });
  }
  matmul.next = tile_count(matmul);
  if (answer == Answer::kAtOnce) issue(core, origin, abi::CrossCoreWait{done_flag});
}

void iterate_all(Core& core, Origin origin, abi::IterateAll& all) {
  Matmul& matmul = find(core, all.matmul);
  bool paired = !core.on_cube() && matmul.setup.a.shared != matmul.setup.b.shared;
  if (all.fake && paired) {
    Answer answer = all.answer == Answer::kNever ? Answer::kToWait : all.answer;
    return conclude(core, origin, matmul, on_cube(core, origin, [](Core&, Origin) {}, true), answer, all.output, {});
  }
  start(core, origin, matmul);
  if (matmul.next == tile_count(matmul)) return report_mistake(core, origin, "nothing_left");
  if (matmul.setup.c.memory == Memory::L0C) {
    for (abi::Operand sums = all.output.tensor; matmul.next < tile_count(matmul); ++matmul.next) {
      Tile tile = tile_at(matmul, matmul.next);
      iterate_into(core, origin.with(0), matmul, tile, false, sums);
      sums.address += tile.sum_bytes();
    }
    return;
  }
  require_free_l0c(core, origin, matmul);
  abi::MatmulOutput output = all.output;
  if (core.on_cube() && std::exchange(output.sequential, false)) {
    bool matters = tile_count(matmul) > 1 || matmul.original.c_pitch != matmul.single.n;
    if (matters) cube::report_ignored(core, origin, "enSequentialWrite", "on a cube core, only GetTensorC obeys it");
  }
  Target target = target_of(core, origin, matmul, output);
  if (both_share(core, matmul)) return iterate_all_for_both(core, origin, matmul, target, all.answer);
  Work work = [&](Core& cube, Origin here) { finish_job(cube, here, matmul, target, false, [](auto&&...) {}); };
  conclude(core, origin, matmul, on_cube(core, origin, work, paired), all.answer, output, target);
}

void await(Core& core, Origin origin, abi::AwaitMatmul& wait) {
  Matmul& matmul = find(core, wait.matmul);
  if (both_share(core, matmul))
    return issue(core, origin, abi::CrossCoreWait{static_cast<uint16_t>(2 * matmul.setup.place)});
  if (matmul.answers.empty()) core.fail("matmul_never_answers", origin, {{"collects", false}});
  core.traffic.acquire(matmul.answers.front());
  matmul.answers.pop_front();
}

void copy_delivery(Core& core, Origin origin, const Delivery& delivery, const abi::MatmulOutput& output) {
  cube::require_memory(core, origin.with(0), output.tensor, {Memory::UB});
  uint64_t filled = delivery.fills_tensor ? delivery.local_pitch : delivery.row_bytes;
  Spans &from = core.spans[1], &to = core.spans[0];
  from.clear(), to.clear();
  for (uint64_t row = 0; row < delivery.rows; ++row) {
    from.add(row * delivery.pitch, delivery.row_bytes), to.add(row * delivery.local_pitch, filled);
  }
  if (to.hull().end > output.bytes)
    core.fail("matmul_outside_tensor", origin.with(0), {{"needed", to.hull().end}, {"bytes", output.bytes}});
  uint64_t used = to.hull().end;
  if (delivery.fills_tensor) to.add(used, output.bytes - used);
  Step step(core, origin, Pipe::MTE2);
  const char* source = step.read(-1, {delivery.address, 0, Memory::GM}, from);
  char* tensor = step.write(0, output.tensor, to);
  constexpr char kZeros[kBlockBytes] = {};
  for (uint64_t row = 0; row < delivery.rows; ++row) {
    step.move(tensor + row * delivery.local_pitch, source + row * delivery.pitch, delivery.row_bytes);
    step.put(tensor + row * delivery.local_pitch + delivery.row_bytes, kZeros, filled - delivery.row_bytes);
  }
  if (delivery.fills_tensor && used < output.bytes) step.mark(tensor + used, output.bytes - used, false);
}

void collect(Core& core, Origin origin, abi::CollectResult& result) {
  Matmul& matmul = find(core, result.matmul);
  if (matmul.deliveries.empty()) core.fail("matmul_never_answers", origin, {{"collects", true}});
  const Delivery& delivery = matmul.deliveries.front();
  core.traffic.acquire(delivery.done);
  result.address = delivery.address, result.count = delivery.count;
  if (result.output.tensor.memory != Memory::MAX) copy_delivery(core, origin, delivery, result.output);
  if (result.orders_vector) follow(core, Pipe::V, Pipe::MTE2);
  matmul.deliveries.pop_front();
}

void end(Core& core, Origin, abi::EndMatmul& end) {
  Matmul& matmul = find(core, end.matmul);
  matmul.waiting.reset(), matmul.sums = {};
}

const Handler<abi::IterateOnce> kIterateOnce{iterate_once, Chips::kSplit};
const Handler<abi::IterateAll> kIterateAll{iterate_all, Chips::kSplit};
const Handler<abi::GetTile> kGetTile{get_tile, Chips::kSplit};
const Handler<abi::CollectResult> kCollect{collect, Chips::kSplit};
const Handler<abi::AwaitMatmul> kAwait{await, Chips::kSplit};
const Handler<abi::EndMatmul> kEnd{end, Chips::kSplit};

}  // namespace

uint64_t tile_count(const Matmul& matmul) {
  return count_of(matmul.job.m, matmul.tiling().baseM) * count_of(matmul.job.n, matmul.tiling().baseN) *
         depth_count(matmul);
}

// Order 0 goes down a band that is stepN tiles wide, and order 1 across one that is stepM tiles high.
Tile tile_at(const Matmul& matmul, uint64_t number) {
  const abi::MatmulTiling& tiling = matmul.tiling();
  const Job& job = matmul.job;
  uint64_t k = number % depth_count(matmul) * tiling.baseK;
  number /= depth_count(matmul);
  bool down = tiling.iterateOrder == 0;
  uint64_t rows = count_of(job.m, tiling.baseM), columns = count_of(job.n, tiling.baseN);
  uint64_t step = down ? tiling.stepN : tiling.stepM, length = down ? rows : columns;
  uint64_t band = number / (step * length) * step, in_band = number % (step * length);
  uint64_t width = std::min(step, (down ? columns : rows) - band), along = in_band / width,
           across = band + in_band % width;
  uint64_t row = down ? along : across, column = down ? across : along;
  Tiles tiles = matmul.options().tiles;
  bool skipped = tiles == Tiles::kUpper ? row > column : tiles == Tiles::kLower && row < column;
  auto part = [](uint64_t first, uint64_t base, uint64_t all) { return std::min(base, all - first); };
  row *= tiling.baseM, column *= tiling.baseN;
  return {row,    part(row, tiling.baseM, job.m),
          column, part(column, tiling.baseN, job.n),
          k,      matmul.options().partial_output ? part(k, tiling.baseK, job.k) : job.k,
          skipped};
}

Target target_of(Core& core, Origin origin, const Matmul& matmul, const abi::MatmulOutput& output) {
  const abi::MatrixType& c = matmul.setup.c;
  core.require_range(origin, "enAtomic", output.atomic, 0, 3);
  constexpr Atomics::Operation kOperations[] = {Atomics::Operation::kNone, Atomics::Operation::kAdd,
                                                Atomics::Operation::kMax, Atomics::Operation::kMin};
  Target target{{output.tensor, nullptr, origin.with(0)}, 0, 0, output.sequential, kOperations[output.atomic]};
  if (!target.place) {
    if (!matmul.workspace) fail_mistake(core, origin, "no_workspace");
    target.place = matmul.workspace, target.argument = -1;
  }
  Memory memory = target.place.operand.memory;
  cube::require_memory(core, origin.with(0), target.place.operand, {Memory::GM, Memory::UB, Memory::L1});
  if (memory != Memory::GM && output.atomic != 0) fail_mistake(core, origin, "local_atomic");
  if (memory == Memory::UB) {
    if (core.on_cube()) fail_mistake(core, origin.with(0), "no_ub");
    require_parcels(core, origin);
    core.require_range(origin, "the tensor's length in bytes", output.bytes, 0, core.capacity(Memory::UB));
    target.place.parcel = std::make_shared<Parcel>(output.bytes), target.place.operand.address = 0;
  }
  if (!core.on_cube()) target.place.operand.buffer = 0;
  if (output.sequential) return target;
  bool nz = c.format == Format::kNZ || memory == Memory::L1;
  int64_t pitch = nz ? matmul.original.m : matmul.original.c_pitch;
  core.require_range(origin, nz ? "the original M" : "the original N", pitch, 1, kMaxSize);
  bool whole_fractals = nz && matmul.options().split_channels;
  target.pitch = round_up(pitch, whole_fractals ? kLines : c.format == Format::kAlignedND ? line_elements(c.type) : 1);
  return target;
}

void conclude(Core& core, Origin origin, Matmul& matmul, const Knowledge& done, Answer answer,
              const abi::MatmulOutput& output, const Target& target) {
  if (core.on_cube()) return;
  if (answer == Answer::kToWait) matmul.answers.push_back(done);
  if (answer == Answer::kAtOnce) core.traffic.acquire(done);
  const Parcel* parcel = target.place.parcel.get();
  if (parcel == nullptr) return;
  if (answer != Answer::kAtOnce) fail_mistake(core, origin, "local_without_waiting");
  Step step(core, origin, Pipe::MTE2);
  auto to = reinterpret_cast<uint64_t>(step.write(0, output.tensor, output.bytes));
  Range range{to, to + output.bytes};
  std::copy(parcel->bytes.begin(), parcel->bytes.end(), reinterpret_cast<char*>(to));
  core.written_bits(to).copy(range, parcel->written, parcel->start());
  core.taint_causes.assign(range, origin);
  follow(core, Pipe::V, Pipe::MTE2);
}

}  // namespace foothill::engine::matmul
