// What a kernel tells a Matmul before it computes, and the limits on its tiling.
#include <utility>

#include "library/buffers.h"
#include "matmul/object.h"

namespace foothill::engine::matmul {
namespace {

using Input = abi::SetMatmulInput::Which;
using Shape = abi::SetMatmulShape::Which;

struct Objects {
  std::deque<Matmul> all;
  Range reserved[kMemoryCount] = {};  // all objects of a core share these bytes
};

uint64_t bytes_of(const abi::MatrixType& matrix, int64_t rows, int64_t columns) {
  return rows * columns * element_bits(matrix.type) / 8;
}

void check_types(Core& core, Origin origin, const Matmul& matmul) {
  const abi::OpenMatmul& setup = matmul.setup;
  core.require_type(origin, setup.a.type, {Type::kInt4, Type::kInt8, Type::kHalf, Type::kBfloat16, Type::kFloat});
  core.require_type(origin, setup.b.type, {setup.a.type});
  if (setup.options.sparse) core.require_type(origin, setup.b.type, {Type::kInt8});
  if (setup.c.memory == Memory::L0C) {
    core.require_type(origin, setup.c.type, {matmul.sum_type()});
  } else if (matmul.sum_type() == Type::kInt32) {
    core.require_type(origin, setup.c.type, {Type::kInt32, Type::kHalf, Type::kInt8, Type::kUint8});
  } else {
    core.require_type(origin, setup.c.type, {Type::kFloat, Type::kHalf, Type::kBfloat16, Type::kInt8, Type::kUint8});
  }
  if (setup.options.split_channels && setup.c.format == Format::kNZ) {
    core.require_type(origin, setup.c.type, {Type::kFloat});
  }
}

void check_tiling(Core& core, Origin origin, const Matmul& matmul) {
  const abi::MatmulTiling& tiling = matmul.tiling();
  for (const Fact& base : Facts{{"baseM", tiling.baseM}, {"baseN", tiling.baseN}, {"baseK", tiling.baseK}}) {
    core.require_range(origin, base.key, base.number, 1, cube::kMaxSide + 1);
  }
  for (const Fact& count : Facts{{"depthA1", tiling.depthA1},
                                 {"depthB1", tiling.depthB1},
                                 {"stepM", tiling.stepM},
                                 {"stepN", tiling.stepN},
                                 {"stepKa", matmul.is_mdl() ? tiling.stepKa : 1},
                                 {"stepKb", matmul.is_mdl() ? tiling.stepKb : 1}}) {
    core.require_range(origin, count.key, count.number, 1, kMaxSize);
  }
  core.require_range(origin, "iterateOrder", tiling.iterateOrder, 0, 1);

  auto require_fit = [&](Memory memory, uint64_t bytes, bool twice) {
    if (bytes << twice <= core.capacity(memory)) return;
    core.fail("matmul_base", origin,
              {{"memory", memory}, {"bytes", bytes}, {"twice", twice}, {"capacity", core.capacity(memory)}});
  };
  bool twice = (tiling.dbL0A == 2 && tiling.dbL0B == 2) || matmul.options().shared_l0;
  require_fit(Memory::L0A, bytes_of(matmul.setup.a, tiling.baseM, tiling.baseK), twice);
  require_fit(Memory::L0B, bytes_of(matmul.setup.b, tiling.baseN, tiling.baseK) >> matmul.options().sparse, twice);
  require_fit(Memory::L0C, tiling.baseM * tiling.baseN * kSumBytes, tiling.dbL0C == 2);
}

// Returns the start. The kernel's later buffers begin after the `share` that the tiling names, as on a card.
uint64_t reserve(Core& core, Origin origin, uint32_t pool_number, Memory memory, uint64_t bytes, int64_t share) {
  Pool unused;
  Pool& pool = pool_number != 0 ? core.unit<Buffers>().pools[pool_number] : unused;
  Range& reserved = core.unit<Objects>().reserved[static_cast<int>(memory)];
  uint64_t& next = pool.next[static_cast<int>(memory)];
  if (reserved.end == 0 || next < reserved.end) reserved = {next, next};
  uint64_t others = reserved.start + (memory == Memory::L1 ? pool.l1_from_top : 0), capacity = core.capacity(memory);
  if (others + bytes > capacity) {
    core.fail("matmul_buffers", origin,
              {{"memory", memory}, {"bytes", bytes}, {"others", others}, {"capacity", capacity}});
  }
  uint64_t held = core.on_cube() ? std::clamp<int64_t>(share, 0, capacity - others) : bytes;
  if (reserved.start + held > reserved.end) pool.sizes.emplace_back(memory, reserved.start + held - reserved.end);
  reserved.end = std::max(reserved.end, reserved.start + held), next = std::max(next, reserved.end);
  if (core.recorder) core.recorder->note_buffer(memory, {reserved.start, reserved.start + bytes}, origin, "Matmul");
  return reserved.start;
}

void reserve_buffers(Core& core, Origin origin, Matmul& matmul) {
  const abi::OpenMatmul& setup = matmul.setup;
  const abi::MatmulTiling& tiling = setup.tiling;
  bool in_tiles = setup.a.layout == Layout::kNone || setup.options.batches == Batches::kNoneInL1;
  auto cache = [&](const abi::MatrixType& matrix, int64_t depth, int64_t lines) {
    return in_tiles && matrix.memory != Memory::L1 ? bytes_of(matrix, depth * lines, tiling.baseK) : 0;
  };
  uint64_t bytes = cache(setup.a, tiling.depthA1, tiling.baseM);
  bytes += cache(setup.b, tiling.depthB1, tiling.baseN) >> setup.options.sparse;
  matmul.l1_start = reserve(core, origin, setup.pool, Memory::L1, bytes, tiling.shareL1Size);
  if (setup.c.memory == Memory::L0C) return;
  bytes = tiling.baseM * tiling.baseN * kSumBytes;
  matmul.l0c_start = reserve(core, origin, setup.pool, Memory::L0C, bytes, tiling.shareL0CSize);
}

// A vector core's message of any other kind makes it forget what it has not sent.
void lose_unsent(Core& core, Origin origin, Matmul& matmul) {
  for (int setting = 0; setting < Matmul::kSettingCount && !core.on_cube(); ++setting) {
    if (matmul.unsent[setting].pc == nullptr) continue;
    matmul.lost[setting] = std::exchange(matmul.unsent[setting], {}), matmul.lost_by = origin;
  }
}

void open(Core& core, Origin origin, abi::OpenMatmul& setup) {
  Matmul& matmul = find(core, setup.matmul);
  matmul.setup = setup;
  if (setup.a.layout != Layout::kNormal) matmul.setup.options.batches = Batches::kAllInL1;
  matmul.next = 0, matmul.waiting.reset();
  if (!setup.has_tiling) return;
  const abi::MatmulTiling& tiling = setup.tiling;
  check_types(core, origin, matmul);
  check_tiling(core, origin, matmul);
  reserve_buffers(core, origin, matmul);
  lose_unsent(core, origin, matmul);
  matmul.original = {tiling.M, tiling.N, tiling.Ka, tiling.Kb, tiling.N};
  matmul.single = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
  matmul.batches_a = matmul.batches_b = tiling.BatchNum;
  matmul.a_transposed = matmul.b_transposed = false;
}

// A card copies the whole tensor. Only its first `used` bytes count as read, since nothing comes of the rest.
std::shared_ptr<Parcel> pack(Core& core, Origin origin, const abi::Operand& tensor, uint64_t bytes, uint64_t used) {
  follow(core, Pipe::MTE3, Pipe::V);
  Step step(core, origin, Pipe::MTE3);
  bytes = std::min(bytes, core.capacity(Memory::UB) - std::min(tensor.address, core.capacity(Memory::UB)));
  const char* from = step.read(0, tensor, std::max<uint64_t>(std::min(bytes, used), 1));
  auto parcel = std::make_shared<Parcel>(bytes);
  std::copy_n(from, bytes, parcel->bytes.begin());
  auto address = reinterpret_cast<uint64_t>(from);
  parcel->written.copy(Range{0, bytes}.shifted(parcel->start()), core.written_bits(address), address);
  return parcel;
}

uint64_t bytes_used(const Matmul& matmul, Input which) {
  const abi::OpenMatmul& setup = matmul.setup;
  if (setup.a.layout != Layout::kNone) return kMaxSize;
  auto [m, n, k] = matmul.single;
  return which == Input::kA   ? bytes_of(setup.a, m, k)
         : which == Input::kB ? bytes_of(setup.b, n, k)
                              : bytes_of(setup.bias, 1, n);
}

Place place_of(Core& core, Origin origin, const Matmul& matmul, const abi::SetMatmulInput& input) {
  Place place{input.tensor, nullptr, origin.with(0)};
  if (core.on_cube() || !place || place.operand.memory == Memory::GM) return place;
  if (place.operand.memory == Memory::UB) {
    require_parcels(core, origin);
    place.parcel = pack(core, origin, input.tensor, input.value, bytes_used(matmul, input.which));
    place.operand.address = 0;
  }
  place.operand.buffer = 0;  // the cube core knows nothing of this core's queues
  return place;
}

void set_input(Core& core, Origin origin, abi::SetMatmulInput& input) {
  Matmul& matmul = find(core, input.matmul);
  if (input.tensor.memory == Memory::UB && core.on_cube()) fail_mistake(core, origin.with(0), "no_ub");
  if (input.tensor.memory != Memory::MAX) {
    cube::require_memory(core, origin.with(0), input.tensor, {Memory::GM, Memory::UB, Memory::L1});
  }
  Place place = place_of(core, origin, matmul, input);
  std::optional<uint64_t> value = place ? std::nullopt : std::optional(input.value);
  auto note = [&](Matmul::Setting setting) {
    matmul.unsent[setting] = place || setting == Matmul::kA ? origin : Origin{}, matmul.lost[setting] = {};
    if (setting != Matmul::kBias || (place && core.on_cube())) matmul.next = 0;
  };
  switch (input.which) {
    case Input::kA:
      return matmul.a = place, matmul.a_transposed = input.transposed, matmul.scalar = value, note(Matmul::kA);
    case Input::kB: return matmul.b = place, matmul.b_transposed = input.transposed, note(Matmul::kB);
    case Input::kBias:
      if (core.on_cube()) matmul.job.bias = place;
      return matmul.bias = place, note(Matmul::kBias);
    case Input::kIndices: matmul.indices = place; break;
    case Input::kScales: matmul.scales = place, matmul.scale = value; break;
    case Input::kWorkspace: matmul.workspace = place; break;
    case Input::kInfo: matmul.info = input.value; break;
    case Input::kData: matmul.data = input.value; break;
  }
}

void set_shape(Core& core, Origin origin, abi::SetMatmulShape& shape) {
  Matmul& matmul = find(core, shape.matmul);
  const int32_t* sizes = shape.sizes;
  if (shape.which == Shape::kOriginal) {
    matmul.original = {sizes[0], sizes[1], sizes[2], sizes[3], sizes[4] != 0 ? sizes[4] : sizes[1]};
    lose_unsent(core, origin, matmul);
  } else if (shape.which == Shape::kBatches) {
    matmul.batches_a = sizes[0], matmul.batches_b = sizes[1];
  } else {
    const abi::MatmulTiling& tiling = matmul.tiling();
    bool shares = matmul.options().schedule == Schedule::kIbShare;  // what is shared stays in L1 as a whole
    matmul.lost[Matmul::kSingle] = {};
    auto change = [&](int64_t& size, const char* field, int32_t given, int32_t planned) {
      if (given == -1 || given == size) return;
      if (shares) core.require_range(origin, field, given, 1, planned);
      size = given, matmul.unsent[Matmul::kSingle] = origin;
    };
    change(matmul.single.m, "singleM", sizes[0], tiling.singleCoreM);
    change(matmul.single.n, "singleN", sizes[1], tiling.singleCoreN);
    change(matmul.single.k, "singleK", sizes[2], tiling.singleCoreK);
  }
}

void set_hf32(Core& core, Origin origin, const abi::SetMatmulHf32& set) {
  on_cube(core, origin, [&](Core& cube, Origin) { cube.unit<cube::Hf32>() = {set.enabled, set.ties_away}; });
}

void refuse(Core& core, Origin origin, const abi::DisabledCall& call) {
  core.report("matmul_disabled", origin, {{"option", call.option}, {"hangs", call.hangs}});
  if (call.hangs) core.stop(origin.pc);
}

const Handler<abi::OpenMatmul> kOpen{open, Chips::kSplit};
const Handler<abi::SetMatmulInput> kSetInput{set_input, Chips::kSplit};
const Handler<abi::SetMatmulShape> kSetShape{set_shape, Chips::kSplit};
const Handler<abi::SetMatmulHf32> kSetHf32{set_hf32, Chips::kSplit};
const Handler<abi::DisabledCall> kRefuse{refuse, Chips::kSplit};

}  // namespace

Matmul& find(Core& core, uint32_t& number) {
  std::deque<Matmul>& all = core.unit<Objects>().all;
  if (number == 0 || number > all.size()) all.emplace_back().owner = &core, number = all.size();
  return all[number - 1];
}

}  // namespace foothill::engine::matmul
