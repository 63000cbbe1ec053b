// The configurations of Matmul, and the tiling that is known at compile time.
#pragma once

#include "adv_api/matmul/matmul_config.h"
#include "kernel_tiling/kernel_tiling.h"

namespace foothill::matmul {

constexpr MatmulConfig config_of(bool MatmulConfig::* schedule, bool intrinsicsLimit, bool batchLoop, bool isVecND2NZ,
                                 BatchMode bmmMode, bool enUnitFlag) {
  MatmulConfig config{};
  config.*schedule = config.enableUBReuse = true;
  config.intrinsicsCheck = intrinsicsLimit, config.isNBatch = batchLoop, config.enVecND2NZ = isVecND2NZ;
  config.batchMode = bmmMode, config.enUnitFlag = enUnitFlag;
  return config;
}

constexpr void apply(MatmulConfig& config, const MatmulShapeParams& given) {
  config.singleCoreM = given.singleCoreM, config.singleCoreN = given.singleCoreN;
  config.singleCoreK = given.singleCoreK;
  config.basicM = given.basicM, config.basicN = given.basicN, config.basicK = given.basicK;
}

constexpr void apply(MatmulConfig& config, const MatmulQuantParams& given) {
  config.isPerTensor = given.isPerTensor, config.hasAntiQuantOffset = given.hasAntiQuantOffset;
}

constexpr void apply(MatmulConfig& config, const MatmulBatchParams& given) {
  config.isNBatch = given.isNBatch, config.batchMode = given.batchMode;
  config.isBiasBatch = given.isBiasBatch, config.bmmOutMode = given.bmmOutMode;
}

constexpr void apply(MatmulConfig& config, const MatmulFuncParams& given) {
  config.intrinsicsCheck = given.intrinsicsCheck, config.enVecND2NZ = given.enVecND2NZ;
  config.enableDoubleCache = given.enableDoubleCache, config.enableL1CacheUB = given.enableL1CacheUB;
  config.doMTE2Preload = given.doMTE2Preload, config.iterateOrder = given.iterateOrder;
  config.scheduleType = given.scheduleType, config.enableReuse = given.enableReuse;
  config.enableUBReuse = given.enableUBReuse, config.isPartialOutput = given.isPartialOutput;
  config.isA2B2Shared = given.isA2B2Shared, config.isEnableChannelSplit = given.isEnableChannelSplit;
  config.enableKdimReorderLoad = given.enableKdimReorderLoad, config.enableRelu = given.enableRelu;
  config.enableL1BankConflictOptimise = given.enableL1BankConflictOptimise, config.decompMode = given.decompMode;
}

constexpr void apply(MatmulConfig& config, const MatmulBiasParams& given) {
  config.enableSetBias = given.enableSetBias;
}

}  // namespace foothill::matmul

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH) {
  MatmulConfig config =
      foothill::matmul::config_of(&MatmulConfig::doNorm, intrinsicsLimit, batchLoop, isVecND2NZ, bmmMode, enUnitFlag);
  config.enableReuse = isMsgReuse, config.iterateOrder = iterateOrder, config.scheduleType = scheduleType;
  config.enableMixDualMaster = enableMixDualMaster, config.bmmOutMode = bmmOutMode;
  return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true, bool enableUBReuse = true,
                                    bool enableL1CacheUB = false, bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false, bool enableL1BankConflictOptimise = false) {
  MatmulConfig config = foothill::matmul::config_of(&MatmulConfig::doMultiDataLoad, intrinsicsLimit, batchLoop,
                                                    isVecND2NZ, BatchMode::NONE, enUnitFlag);
  config.doMTE2Preload = doMTE2Preload, config.isPerTensor = isPerTensor;
  config.hasAntiQuantOffset = hasAntiQuantOffset, config.enableReuse = isMsgReuse;
  config.enableUBReuse = enableUBReuse, config.enableL1CacheUB = enableL1CacheUB;
  config.enableMixDualMaster = enableMixDualMaster, config.enableKdimReorderLoad = enableKdimReorderLoad;
  config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
  return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
  MatmulConfig config =
      GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
  config.doMultiDataLoad = false, config.doSpecialMDL = true;
  return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig config =
      foothill::matmul::config_of(&MatmulConfig::doBasicBlock, intrinsicsLimit, batchLoop, false, bmmMode, false);
  config.basicM = basicM, config.basicN = basicN, config.basicK = basicK;
  return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
  MatmulConfig config = foothill::matmul::config_of(&MatmulConfig::doIBShareNorm, intrinsicsLimit, batchLoop,
                                                    isVecND2NZ, bmmMode, enUnitFlag);
  config.enableDoubleCache = isDoubleCache;
  return config;
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128), CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode configMode, class... ArgTypes>
constexpr MatmulConfig GetMMConfig(ArgTypes&&... args) {
  constexpr MatmulConfig kByMode[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  MatmulConfig config = kByMode[static_cast<int>(configMode)];
  (foothill::matmul::apply(config, args), ...);
  return config;
}

// A field of -1 is left to the TCubeTiling that the kernel passes.
struct MatmulApiStaticTiling {
#define FOOTHILL_FIELD(name) int32_t name = -1;
  FOOTHILL_CUBE_TILING_FIELDS(FOOTHILL_FIELD)
#undef FOOTHILL_FIELD
  MatmulConfig cfg = CFG_NORM;
};
