// Tilings at compile time. They fit the chip, but need not equal the vendor's.
#pragma once

#include "foothill/matmul_types.h"

namespace foothill::matmul {

template <class Type>
constexpr int32_t bytes_of(int32_t rows, int32_t columns) {
  return rows * columns * AscendC::SizeOfBits<typename Type::T>::value / 8;
}

template <class A, class B>
constexpr MatmulApiStaticTiling with_base(const MatmulConfig& config) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return tiling;
  tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  tiling.dbL0A = 2 * bytes_of<A>(tiling.baseM, tiling.baseK) <= int32_t{AscendC::TOTAL_L0A_SIZE} ? 2 : 1;
  tiling.dbL0B = 2 * bytes_of<B>(tiling.baseN, tiling.baseK) <= int32_t{AscendC::TOTAL_L0B_SIZE} ? 2 : 1;
  tiling.isBias = config.enableSetBias;
  return tiling;
}

template <class A, class B>
constexpr void set_steps(MatmulApiStaticTiling& tiling, int32_t m, int32_t n, int32_t ka, int32_t kb, int32_t buffers) {
  tiling.M = tiling.singleCoreM = tiling.cfg.singleCoreM, tiling.N = tiling.singleCoreN = tiling.cfg.singleCoreN;
  tiling.Ka = tiling.Kb = tiling.singleCoreK = tiling.cfg.singleCoreK;
  tiling.stepM = m, tiling.stepN = n, tiling.stepKa = ka, tiling.stepKb = kb;
  tiling.depthA1 = m * ka * buffers, tiling.depthB1 = n * kb * buffers;
  tiling.iterateOrder = tiling.transLength = tiling.shareMode = tiling.shareUbSize = 0, tiling.dbL0C = 1;
  tiling.shareL1Size = tiling.depthA1 * bytes_of<A>(tiling.baseM, tiling.baseK) +
                       tiling.depthB1 * bytes_of<B>(tiling.baseN, tiling.baseK);
  tiling.shareL0CSize = tiling.baseM * tiling.baseN * sizeof(float);
}

// Of a tuple of constants. One of three has the same K for both matrices.
template <class Shape, size_t axis>
constexpr int32_t kSize =
    AscendC::Std::tuple_element<AscendC::Std::min(axis, AscendC::Std::tuple_size_v<Shape> - 1), Shape>::type::value;

}  // namespace foothill::matmul

namespace AscendC {

// L1 holds as much of K as fits twice, for one tile of each matrix.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& mmCFG, int32_t l1Size = Impl::L1_SIZE) {
  using namespace foothill::matmul;
  MatmulApiStaticTiling tiling = with_base<A_TYPE, B_TYPE>(mmCFG);
  if (tiling.baseM < 0 || mmCFG.singleCoreM == 0 || mmCFG.singleCoreN == 0 || mmCFG.singleCoreK == 0) return tiling;
  int32_t pair = bytes_of<A_TYPE>(tiling.baseM, tiling.baseK) + bytes_of<B_TYPE>(tiling.baseN, tiling.baseK);
  int32_t pairs = (l1Size - tiling.isBias * bytes_of<BIAS_TYPE>(1, tiling.baseN)) / pair, buffers = pairs > 1 ? 2 : 1;
  int32_t steps = Std::max(1, Std::min(pairs / buffers, CeilDivision(mmCFG.singleCoreK, tiling.baseK)));
  set_steps<A_TYPE, B_TYPE>(tiling, 1, 1, steps, steps, buffers);
  return tiling;
}

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, class SingleShape, class L1Shape, class BaseShape>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& mmCFG, int32_t l1Size = Impl::L1_SIZE) {
  using namespace foothill::matmul;
  constexpr int32_t kM = kSize<L1Shape, 0>, kN = kSize<L1Shape, 1>, kKa = kSize<L1Shape, 2>, kKb = kSize<L1Shape, 3>;
  if (kM == 0 || kN == 0 || kKa == 0 || kKb == 0) {
    return GetMatmulApiTiling<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>(mmCFG, l1Size);
  }
  MatmulConfig shaped = mmCFG;
  apply(shaped, MatmulShapeParams{kSize<SingleShape, 0>, kSize<SingleShape, 1>, kSize<SingleShape, 2>,
                                  kSize<BaseShape, 0>, kSize<BaseShape, 1>, kSize<BaseShape, 2>});
  MatmulApiStaticTiling tiling = with_base<A_TYPE, B_TYPE>(shaped);
  set_steps<A_TYPE, B_TYPE>(tiling, CeilDivision(kM, tiling.baseM), CeilDivision(kN, tiling.baseN),
                            CeilDivision(kKa, tiling.baseK), CeilDivision(kKb, tiling.baseK), 2);
  tiling.Kb = kSize<SingleShape, 3>, tiling.cfg = mmCFG;
  return tiling;
}

}  // namespace AscendC
