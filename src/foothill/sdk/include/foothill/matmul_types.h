// What a Matmul's template arguments are made of.
#pragma once

#include "adv_api/matmul/tiling.h"
#include "basic_api/kernel_tpipe.h"
#include "foothill/abi/matmul.h"

#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) \
  template <const auto&, class...>        \
  class MATMUL_POLICY = AscendC::Impl::Detail::DEFAULT
#define MATMUL_POLICY_TEMPLATE_OF(NAME) \
  template <const auto&, class...>      \
  class NAME

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE,
          bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
  using T = TYPE;
  static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
  static constexpr CubeFormat format = FORMAT;
  static constexpr LayoutMode layout = LAYOUT;
  static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
  static constexpr TPosition indexPosition = INDEX_POSITION;
};

template <class Input, class = void>
struct HasSparseIndex : std::false_type {};
template <class Input>
struct HasSparseIndex<Input, std::void_t<decltype(Input::indexPosition)>> : std::true_type {};

template <class T>
struct GetMmDstType {
  using Type = std::conditional_t<SupportType<T, int8_t, uint8_t, int4b_t>(), int32_t, float>;
};
template <class T>
using GetDstType = GetMmDstType<T>;

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& cfg) { return cfg; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

constexpr bool PhyPosIsGM(TPosition pos) { return GetPhyType(pos) == Hardware::GM; }
constexpr bool PhyPosIsUB(TPosition pos) { return GetPhyType(pos) == Hardware::UB; }
constexpr bool PhyPosIsL1(TPosition pos) { return GetPhyType(pos) == Hardware::L1; }
constexpr bool PhyPosIsL0C(TPosition pos) { return GetPhyType(pos) == Hardware::L0C; }

struct DataCopyOutParams {
  uint8_t quantMode = 0;
  uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
  uint32_t dstStride = 0;
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0;
  int curM = 0, curN = 0;
  uint64_t cbufWorkspaceAddr = 0;
};

template <void (*DataCopyOut)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
          void (*CopyA1)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
          void (*CopyB1)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
  static constexpr auto DataCopyOutPtr = DataCopyOut;
  static constexpr auto CopyA1Ptr = CopyA1, CopyB1Ptr = CopyB1;
};

namespace Impl {

constexpr int32_t QUEUE_DEPTH = 1, L1_SIZE = 512 * 1024;

namespace Detail {

// `Builtin` tells these from a policy of the kernel's own that derives from one.
#define FOOTHILL_POLICY(Name, tiles)                                                                   \
  template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE> \
  struct Name {                                                                                        \
    using Builtin = Name;                                                                              \
    static constexpr auto kTiles = foothill::abi::MatmulOptions::Tiles::tiles;                         \
  }
FOOTHILL_POLICY(MatmulPolicy, kAll);
FOOTHILL_POLICY(NBuffer33MatmulPolicy, kThreeByThree);
FOOTHILL_POLICY(TrianUpperMatmulPolicy, kUpper);
FOOTHILL_POLICY(TrianLowerMatmulPolicy, kLower);
#undef FOOTHILL_POLICY

}  // namespace Detail
}  // namespace Impl
}  // namespace AscendC

namespace matmul = AscendC;
