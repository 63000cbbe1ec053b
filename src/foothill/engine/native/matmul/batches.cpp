// IterateBatch and IterateNBatch: where each matrix of a batch lies.
#include "matmul/iteration.h"

namespace foothill::engine::matmul {
namespace {

using Axes = abi::MatmulTiling::Axes;

constexpr int64_t kMaxBatches = 65535;

// In these layouts, the rows of a batch's matrices lie side by side.
bool interleaves(const abi::MatrixType& type) { return type.layout == Layout::kBSNGD || type.layout == Layout::kSBNGD; }

uint64_t row_of(const abi::MatrixType& type, const Axes& axes) {
  return type.format == Format::kAlignedND ? round_up(axes.D, line_elements(type.type)) : axes.D;
}

uint64_t interleaved_pitch(Core& core, Origin origin, const abi::MatrixType& type, const Axes& axes) {
  int64_t pitch = 1;
  for (int64_t size : {int64_t(row_of(type, axes)), int64_t{axes.N}, int64_t{axes.G},
                       int64_t{type.layout == Layout::kSBNGD ? axes.B : 1}}) {
    core.require_range(origin, "the length of a row, by the tiling's LayoutInfo,", pitch *= size, 1, kMaxSize);
  }
  return pitch;
}

// The elements before one of IterateNBatch's rounds.
uint64_t round_start(const abi::MatrixType& type, const Axes& axes, uint64_t batches_before) {
  uint64_t row = row_of(type, axes);
  if (!interleaves(type)) return batches_before * row * axes.S;
  if (type.layout == Layout::kSBNGD) return batches_before * row;
  uint64_t heads = uint64_t(axes.N) * axes.G;
  return (batches_before / heads * axes.S * heads + batches_before % heads) * row;
}

// A or B of a batch.
class Series {
 public:
  Series(Core& core, Origin origin, const Matmul& matmul, bool is_a, uint64_t given_stride)
      : first_(is_a ? matmul.job.a : matmul.job.b),
        type_(is_a ? matmul.setup.a : matmul.setup.b),
        own_(is_a ? matmul.tiling().a : matmul.tiling().b),
        other_(is_a ? matmul.tiling().b : matmul.tiling().a),
        count_(is_a ? matmul.batches_a : matmul.batches_b),
        most_(std::max(matmul.batches_a, matmul.batches_b)) {
    uint64_t lines = is_a ? matmul.job.m : matmul.job.n, line = line_elements(type_.type);
    uint64_t rows = first_.lines_are_rows ? lines : matmul.job.k,
             columns = first_.lines_are_rows ? matmul.job.k : lines;
    size_ = rows * columns, padded_size_ = round_up(rows, kLines) * round_up(columns, line);
    bool in_ub = type_.memory == Memory::UB;
    if (matmul.options().batches == Batches::kNoneInL1) {
      stride_ = size_;
    } else if (first_.nz) {
      stride_ = first_.pitch * round_up(columns, line);
    } else if (interleaves(type_)) {
      first_.pitch = interleaved_pitch(core, origin, type_, own_);
      stride_ = given_stride != 0 ? given_stride : in_ub ? round_up(columns, line) : columns;
    } else {
      stride_ = given_stride != 0 ? given_stride : in_ub ? padded_size_ : size_;
    }
    if (first_.nz && interleaves(type_)) fail_mistake(core, origin, "interleaved_nz");
  }

  uint64_t bytes_in_l1() const {
    return type_.memory == Memory::L1 ? 0 : count_ * padded_size_ * element_bits(type_.type) / 8;
  }

  Matrix at(uint64_t round, uint64_t product) const {
    uint64_t index = own_index(product);
    uint64_t heads = type_.layout == Layout::kBSNGD ? uint64_t(own_.N) * own_.G : kMaxBatches;
    Matrix matrix = first_;
    matrix.place = first_.place.after(
        round_start(type_, own_, round * count_) + index / heads * heads * size_ + index % heads * stride_, type_.type);
    return matrix;
  }

 private:
  // An axis of 1 is broadcast.
  uint64_t own_index(uint64_t product) const {
    if (type_.layout == Layout::kNormal) return product / (most_ / count_);
    uint64_t inner = 1;
    for (auto axis : {&Axes::G, &Axes::N, &Axes::B}) {
      uint64_t size = std::max(other_.*axis, 1);
      if (own_.*axis == 1 && size != 1) return product % inner + product / (inner * size);
      inner *= size;
    }
    return product;
  }

  Matrix first_;
  const abi::MatrixType& type_;
  const Axes &own_, &other_;
  uint64_t count_, most_, size_, padded_size_, stride_;
};

// The products that add up to one C, where that lacks the axis G.
uint64_t group_of(const Matmul& matmul) {
  const abi::MatmulTiling& tiling = matmul.tiling();
  return matmul.setup.a.layout != Layout::kNormal && tiling.c.G == 1 ? std::max({tiling.a.G, tiling.b.G, 1}) : 1;
}

// The elements from one C to the next. Unlike A and B, it keeps to the tiling's shape.
uint64_t result_stride(const Matmul& matmul) {
  const abi::MatrixType& c = matmul.setup.c;
  if (matmul.options().batches == Batches::kNoneInL1) return matmul.job.m * matmul.job.n;
  bool pads = c.format == Format::kAlignedND || (c.memory != Memory::GM && !interleaves(c));
  uint64_t row = round_up(matmul.tiling().singleCoreN, c.format == Format::kNZ ? kLines
                                                       : pads                  ? line_elements(c.type)
                                                                               : 1);
  return interleaves(c) ? row : row * matmul.tiling().singleCoreM;
}

void check_counts(Core& core, Origin origin, const Matmul& matmul, const abi::IterateBatches& batches) {
  if (matmul.setup.has_tiling && matmul.setup.a.layout == Layout::kNone) fail_mistake(core, origin, "no_layout");
  if (matmul.setup.a.layout != matmul.setup.b.layout) fail_mistake(core, origin, "two_layouts");
  if (matmul.setup.a.type == Type::kInt4)
    core.require_type(origin, Type::kInt4, {Type::kInt8, Type::kHalf, Type::kBfloat16, Type::kFloat});
  core.require_range(origin, "batchLoop", batches.rounds, 1, kMaxSize);
  core.require_range(origin, "batchA", matmul.batches_a, 1, kMaxBatches);
  core.require_range(origin, "batchB", matmul.batches_b, 1, kMaxBatches);
  auto [fewer, more] = std::minmax(matmul.batches_a, matmul.batches_b);
  cube::require_multiple(core, origin, "the larger count of batches", more, fewer);
  if (batches.output.sequential && interleaves(matmul.setup.c)) fail_mistake(core, origin, "interleaved_sequence");
}

void iterate_batches(Core& core, Origin origin, abi::IterateBatches& batches) {
  Matmul& matmul = find(core, batches.matmul);
  const abi::MatrixType& c = matmul.setup.c;
  if (batches.adds) matmul.bias = {};
  const Job first = matmul.job = begin_job(core, origin, matmul);
  check_counts(core, origin, matmul, batches);
  Series a(core, origin, matmul, true, batches.stride_a), b(core, origin, matmul, false, batches.stride_b);
  uint64_t in_l1 = a.bytes_in_l1() + b.bytes_in_l1(), capacity = core.capacity(Memory::L1);
  if (matmul.options().batches == Batches::kAllInL1 && in_l1 > capacity) {
    core.fail("matmul_batches", origin, {{"bytes", in_l1}, {"capacity", capacity}});
  }
  Target all = target_of(core, origin, matmul, batches.output);
  if (interleaves(c)) all.pitch = interleaved_pitch(core, origin, c, matmul.tiling().c);
  uint64_t products = std::max(matmul.batches_a, matmul.batches_b), group = group_of(matmul);
  uint64_t results = count_of(products, group), stride = result_stride(matmul), size = element_bits(c.type) / 8;
  if (group > 1) all.atomic = Atomics::Operation::kAdd;
  if (group > 1 && all.place.parcel != nullptr) fail_mistake(core, origin, "local_atomic");
  bool delivers = batches.output.tensor.memory == Memory::MAX && batches.answer == abi::MatmulAnswer::kNever;
  matmul.deliveries.clear();

  Knowledge done = on_cube(core, origin, [&](Core& cube, Origin here) {
    for (uint64_t round = 0; round < batches.rounds; ++round) {
      Place start = all.place.after(round_start(c, matmul.tiling().c, round * results), c.type);
      for (uint64_t product = 0; product < products; ++product) {
        uint64_t result = product / group, bias = matmul.options().bias_for_each_batch ? result * first.n : 0;
        matmul.job.a = a.at(round, product), matmul.job.b = b.at(round, product);
        // A guess: each sum along G gets its bias once.
        bias += round * results * matmul.tiling().c.D;
        matmul.job.bias = product % group == 0 ? first.bias.after(bias, matmul.setup.bias.type) : Place{};
        Target target = all;
        target.place = start.after(result * stride, c.type);
        for (uint64_t number = 0; number < tile_count(matmul); ++number) {
          Tile tile = tile_at(matmul, number);
          compute(cube, here, matmul, tile, batches.adds);
          store(cube, here, matmul, tile, target);
        }
      }
      if (!delivers) continue;
      matmul.deliveries.push_back({cube.traffic.release(Pipe::FIX), start.operand.address, products * first.m * first.n,
                                   interleaves(c) ? first.m : 1, results * stride * size, all.pitch * size,
                                   all.pitch * size, false});
    }
  });
  for (size_t index = kSeparateAnswers; index < matmul.deliveries.size(); ++index) matmul.deliveries[index].done = done;
  conclude(core, origin, matmul, done, batches.answer, batches.output, all);
}

const Handler<abi::IterateBatches> kIterateBatches{iterate_batches, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::matmul
