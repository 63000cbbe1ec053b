// Turns a Matmul's template arguments and its tiling into the engine's terms.
#pragma once

#include "foothill/matmul_types.h"

namespace foothill::matmul {

template <class Type>
constexpr abi::MatrixType matrix_type() {
  constexpr CubeFormat format = Type::format;
  static_assert(format <= CubeFormat::NZ || (format >= CubeFormat::ND_ALIGN && format <= CubeFormat::VECTOR),
                "unsupported: Foothill's Matmul lacks this CubeFormat");
  return {type_of<typename Type::T>,
          memory_of(Type::pos),
          static_cast<abi::MatrixType::Format>(format),
          static_cast<abi::MatrixType::Layout>(Type::layout),
          Type::isTrans,
          Type::ibShare};
}

constexpr abi::MatmulOptions options_of(const MatmulConfig& config, abi::MatmulOptions::Tiles tiles, bool sparse,
                                        bool is_static) {
  using Schedule = abi::MatmulOptions::Schedule;
  using Batches = abi::MatmulOptions::Batches;
  return {config.doMultiDataLoad                              ? Schedule::kMdl
          : config.doSpecialMDL                               ? Schedule::kSpecialMdl
          : config.doIBShareNorm                              ? Schedule::kIbShare
          : config.doBasicBlock || config.doSpecialBasicBlock ? Schedule::kBasicBlock
                                                              : Schedule::kNorm,
          tiles,
          config.batchMode == BatchMode::SINGLE_LARGE_THAN_L1  ? Batches::kNoneInL1
          : config.batchMode == BatchMode::BATCH_LARGE_THAN_L1 ? Batches::kSomeInL1
                                                               : Batches::kAllInL1,
          config.isBiasBatch,
          config.isPartialOutput && config.doMultiDataLoad,
          config.scheduleType == ScheduleType::OUTER_PRODUCT,
          sparse,
          config.isEnableChannelSplit,
          config.enableRelu,
          config.enUnitFlag,
          config.intrinsicsCheck,
          config.isA2B2Shared,
          is_static && config.singleCoreM != 0};
}

constexpr MatmulApiStaticTiling constants_of(MatmulApiStaticTiling tiling) {
  const MatmulConfig& config = tiling.cfg;
  if (config.iterateOrder != IterateOrder::UNDEF) tiling.iterateOrder = static_cast<int32_t>(config.iterateOrder);
  if (config.doBasicBlock || config.doSpecialBasicBlock) {
    tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  }
  if (config.doSpecialBasicBlock && config.singleCoreM != 0) {
    tiling.singleCoreM = config.singleCoreM, tiling.singleCoreN = config.singleCoreN;
    tiling.singleCoreK = config.singleCoreK;
  }
  return tiling;
}

constexpr MatmulApiStaticTiling constants_of(const MatmulConfig& config) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  return constants_of(tiling);
}

FOOTHILL_INLINE abi::MatmulTiling tiling_of(const MatmulApiStaticTiling& constants, const TCubeTiling* given) {
  TCubeTiling t = given != nullptr ? *given : TCubeTiling{};
#define FOOTHILL_FIELD(name) \
  if (constants.name != -1) t.name = constants.name;
  FOOTHILL_CUBE_TILING_FIELDS(FOOTHILL_FIELD)
#undef FOOTHILL_FIELD
  // clang-format off
  return {t.M, t.N, t.Ka, t.Kb, t.singleCoreM, t.singleCoreN, t.singleCoreK, t.baseM, t.baseN, t.baseK,
          t.depthA1, t.depthB1, t.stepM, t.stepN, t.stepKa, t.stepKb, t.dbL0A, t.dbL0B, t.dbL0C,
          t.isBias, t.iterateOrder, t.shareL1Size, t.shareL0CSize, t.BatchNum,
          {t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD},
          {t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD},
          {t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2}};
  // clang-format on
}

template <auto callback>
void load_tile(abi::MatmulCallbacks::Load load) {
  callback({TPosition::A1, load.tile}, reinterpret_cast<void*>(load.matrix), load.row, load.column, load.height,
           load.width, load.info, load.data);
}

template <auto callback>
void store_tile(abi::MatmulCallbacks::Store store) {
  AscendC::DataCopyOutParams params;
  params.cBurstNum = AscendC::Ceil(store.width, AscendC::BLOCK_CUBE), params.burstLen = store.height * 2;
  params.dstStride = store.stride, params.oriNSize = store.to_rows ? store.width : 0;
  params.quantMode = store.mode, params.quantScalar = store.scale, params.enUnitFlag = store.unit_flag;
  params.curM = store.row, params.curN = store.column;
  callback(reinterpret_cast<void*>(store.destination), {TPosition::CO1, store.sums}, &params, store.info, store.data);
}

// Only a cube core calls them, so only its image needs them.
template <auto store, auto load_a, auto load_b>
constexpr abi::MatmulCallbacks callbacks_of(AscendC::MatmulCallBackFunc<store, load_a, load_b>) {
  abi::MatmulCallbacks callbacks{};
  if constexpr (g_coreType == AscendC::AIC) {
    if constexpr (load_a != nullptr) callbacks.load_a = load_tile<load_a>;
    if constexpr (load_b != nullptr) callbacks.load_b = load_tile<load_b>;
    if constexpr (store != nullptr) callbacks.store = store_tile<store>;
  }
  return callbacks;
}

template <class T>
FOOTHILL_INLINE abi::MatmulOutput output(const AscendC::GlobalTensor<T>& tensor, uint8_t atomic, bool sequential) {
  return {tensor.operand(), 0, atomic, sequential};
}

template <class T>
FOOTHILL_INLINE abi::MatmulOutput output(const AscendC::LocalTensor<T>& tensor, uint8_t atomic, bool sequential) {
  return {tensor.operand(), tensor.GetLength(), atomic, sequential};
}

}  // namespace foothill::matmul
