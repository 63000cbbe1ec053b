// The start of a product: whether all that was set fits together, and how A and B then lie in memory.
#include "matmul/object.h"

namespace foothill::engine::matmul {
namespace {

constexpr int64_t kMaxRowPitch = 65535;

void check_inputs(Core& core, Origin origin, const Matmul& matmul) {
  const abi::OpenMatmul& setup = matmul.setup;
  if (!setup.has_tiling) fail_mistake(core, origin, "no_tiling");
  for (Origin setter : matmul.lost) {
    if (setter.pc != nullptr) report_mistake(core, matmul.lost_by, "setting_lost", setter);
  }
  if (setup.a.format == Format::kScalar ? !matmul.scalar : !matmul.a) fail_mistake(core, origin, "no_a");
  if (!matmul.b) fail_mistake(core, origin, "no_b");
  if (setup.options.sparse && !matmul.indices) fail_mistake(core, origin, "no_indices");
  if (setup.options.sparse && (!matmul.b_transposed || setup.b.format != Format::kND || setup.b.memory != Memory::GM)) {
    core.fail("not_built", origin, {{"what", "a sparse B that is not transposed, in ND and in GM"}});
  }
  auto check = [&](const Place& place, const abi::MatrixType& type, bool transposed) {
    if (place && (place.operand.memory == Memory::L1) != (type.memory == Memory::L1)) {
      fail_mistake(core, place.origin, "other_position");
    }
    // The manual forbids this for all types, but the vendor's examples do it to halves, whose fractals are square.
    if (transposed && !type.transposable && element_bits(type.type) != 16)
      report_mistake(core, place.origin, "not_transposable");
  };
  check(matmul.a, setup.a, matmul.a_transposed), check(matmul.b, setup.b, matmul.b_transposed);
  if (matmul.a_transposed && setup.a.type == Type::kInt4) report_mistake(core, matmul.a.origin, "transposed_nibbles");
  if (!matmul.bias) return;
  check(matmul.bias, setup.bias, false);
  if (setup.tiling.isBias == 0) report_mistake(core, matmul.bias.origin, "bias_not_planned");
  if (matmul.sum_type() == Type::kInt32) {
    core.require_type(matmul.bias.origin, setup.bias.type, {Type::kInt32});
  } else if (core.arch() == 2201) {
    core.require_type(matmul.bias.origin, setup.bias.type, {Type::kHalf, Type::kFloat});
  } else {
    core.require_type(matmul.bias.origin, setup.bias.type, {Type::kHalf, Type::kBfloat16, Type::kFloat});
  }
}

void check_sizes(Core& core, Origin origin, const Matmul& matmul) {
  const abi::OpenMatmul& setup = matmul.setup;
  const abi::MatmulTiling& tiling = setup.tiling;
  auto [m, n, k] = matmul.single;
  bool one_row = setup.a.format == Format::kVector || setup.a.format == Format::kScalar;
  core.require_range(origin, "singleCoreM", m, 1, one_row ? 1 : kMaxSize);
  core.require_range(origin, "singleCoreN", n, 1, kMaxSize);
  core.require_range(origin, "singleCoreK", k, 1, kMaxSize);
  uint64_t line = line_elements(setup.a.type);
  if (m > tiling.baseM) cube::require_multiple(core, origin, "baseM", tiling.baseM, kLines);
  if (n > tiling.baseN) cube::require_multiple(core, origin, "baseN", tiling.baseN, kLines);
  if (k > tiling.baseK) {
    cube::require_multiple(core, origin, "baseK", tiling.baseK,
                           !matmul.a_transposed && matmul.b_transposed ? line : kLines);
  }
  if (setup.a.type == Type::kInt4) cube::require_multiple(core, origin, "singleCoreK", k, 2);
  if (setup.a.type == Type::kInt4 && !matmul.b_transposed) cube::require_multiple(core, origin, "singleCoreN", n, 2);
  if (matmul.bias) {
    core.require_range(origin, "baseN, with a bias,", std::min<int64_t>(n, tiling.baseN), 1,
                       core.capacity(Memory::BIAS) / kSumBytes);
  }
  if (setup.options.schedule == Schedule::kBasicBlock) {
    if (!one_row) cube::require_multiple(core, origin, "singleCoreM", m, tiling.baseM);
    cube::require_multiple(core, origin, "singleCoreN", n, tiling.baseN);
  }
}

// MDL loads `step` by `step_k` tiles at once, into one of two buffers.
void check_steps(Core& core, Origin origin, const Matmul& matmul) {
  const abi::MatmulTiling& tiling = matmul.tiling();
  auto check = [&](const abi::MatrixType& type, bool several, int64_t step, int64_t step_k, int64_t depth) {
    if (type.memory == Memory::L1) return;
    if (depth < step * step_k) report_mistake(core, origin, "shallow_cache");
    if (several && step > 1 && matmul.single.k > step_k * tiling.baseK) report_mistake(core, origin, "steps_without_k");
  };
  bool special = matmul.options().schedule == Schedule::kSpecialMdl && tiling.stepN <= 2;
  bool three_by_three = matmul.options().tiles == abi::MatmulOptions::Tiles::kThreeByThree;
  check(matmul.setup.a, matmul.single.m > tiling.baseM && !three_by_three, tiling.stepM, tiling.stepKa, tiling.depthA1);
  check(matmul.setup.b, matmul.single.n > tiling.baseN && !special, tiling.stepN, tiling.stepKb, tiling.depthB1);
}

// `lines` and `k` are those of the original shape.
Matrix describe(Core& core, const Matmul& matmul, const Place& place, const abi::MatrixType& type, bool lines_are_rows,
                int64_t single_lines, int64_t lines, int64_t k) {
  bool in_l1 = type.memory == Memory::L1, batched = type.layout != Layout::kNone;
  bool dense = in_l1 ? !(matmul.is_mdl() && matmul.options().constant_shape) : type.memory == Memory::UB;
  if (batched && matmul.options().batches != Batches::kNoneInL1) dense = true;
  if (dense || type.format > Format::kAlignedND) lines = single_lines, k = matmul.single.k;
  Matrix matrix{place, type.type, type.format == Format::kNZ || (in_l1 && type.format == Format::kND), lines_are_rows,
                0};
  int64_t pitch = matrix.nz == lines_are_rows ? lines : k;
  core.require_range(place.origin, "the original shape's side", pitch, 1, kMaxSize);
  bool square = in_l1 && !lines_are_rows && element_bits(type.type) <= 8;  // it is transposed in whole squares
  matrix.pitch = matrix.nz ? round_up(pitch, square ? line_elements(type.type) : kLines) : pitch;
  if (matrix.nz || type.format != Format::kND) return matrix;
  if (type.type == Type::kInt4) cube::require_multiple(core, place.origin, "the length of a row", pitch, 2);
  if (pitch > kMaxRowPitch << (type.type == Type::kInt4) && !matmul.options().long_rows && core.arch() == 2201) {
    report_mistake(core, place.origin, "long_rows");
  }
  return matrix;
}

}  // namespace

Job begin_job(Core& core, Origin origin, Matmul& matmul) {
  check_inputs(core, origin, matmul);
  check_sizes(core, origin, matmul);
  if (matmul.is_mdl()) check_steps(core, origin, matmul);
  const auto& original = matmul.original;
  auto [m, n, k] = matmul.single;
  Job job{describe(core, matmul, matmul.a, matmul.setup.a, !matmul.a_transposed, m, original.m, original.ka),
          describe(core, matmul, matmul.b, matmul.setup.b, matmul.b_transposed, n, original.n, original.kb),
          matmul.bias,
          static_cast<uint64_t>(m),
          static_cast<uint64_t>(n),
          static_cast<uint64_t>(k)};
  std::fill_n(matmul.unsent, Matmul::kSettingCount, Origin{}),
      std::fill_n(matmul.lost, Matmul::kSettingCount, Origin{});
  if (!core.on_cube()) matmul.bias = {};  // each of a client's products has a bias only if it was given one
  return job;
}

}  // namespace foothill::engine::matmul
