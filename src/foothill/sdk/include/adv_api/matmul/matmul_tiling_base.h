// What the three planners of Matmul share. They record a request, and the card makes the plan.
#pragma once

#include <algorithm>
#include <cstdint>

#include "adv_api/matmul/matmul_tilingdata.h"
#include "foothill/matmul_request.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

struct SysTilingTempBufSize {
  int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t mmConfigTypeIn = 1, bool enableL1CacheUBIn = false,
                     ScheduleType scheduleTypeIn = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse traverseIn = MatrixTraverse::NOSET, bool enVecND2NZIn = false)
      : mmConfigType(mmConfigTypeIn),
        enableL1CacheUB(enableL1CacheUBIn),
        scheduleType(scheduleTypeIn),
        traverse(traverseIn),
        enVecND2NZ(enVecND2NZIn) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

class MatmulApiTilingBase {
 public:
  // Without a platform it plans for Atlas A2, whatever the card is.
  MatmulApiTilingBase()
      : MatmulApiTilingBase(PlatformInfo{platform_ascendc::SocVersion::ASCEND910B, (512 << 10) - 256, 128 << 10,
                                         (192 << 10) - 256, 64 << 10, 64 << 10}) {}

  explicit MatmulApiTilingBase(const PlatformInfo& platform) {
    request_.size = sizeof request_;
    request_.cores = request_.configType = 1;
    request_.socVersion = static_cast<int32_t>(platform.socVersion);
    request_.l0a = platform.l0ASize;
    request_.l0b = platform.l0BSize;
    int32_t bias_table = platform.socVersion == platform_ascendc::SocVersion::ASCEND910B ? 1024 : 0;
    set(request_.chipSpace,
        {int32_t(platform.l1Size), int32_t(platform.l0CSize), int32_t(platform.ubSize), bias_table});
    set(request_.givenSpace, {-1, -1, -1, -1});
    set(request_.originalShape, {-1, -1, -1, -1});
    set(request_.shape, {-1, -1, -1});
  }

  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform)
      : MatmulApiTilingBase(PlatformInfo{platform.GetSocVersion(), size_of(platform, Memory::L1),
                                         size_of(platform, Memory::L0_C), size_of(platform, Memory::UB),
                                         size_of(platform, Memory::L0_A), size_of(platform, Memory::L0_B)}) {
    request_.chipSpace[3] = size_of(platform, Memory::BT);
  }

  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
    return describe(request_.a, pos, type, dataType, isTrans);
  }
  int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
    return describe(request_.b, pos, type, dataType, isTrans);
  }
  int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType) {
    return describe(request_.c, pos, type, dataType, false);
  }
  int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType) {
    return describe(request_.bias, pos, type, dataType, false);
  }
  // The scales of a block take the same room in every layout.
  int32_t SetScaleAType(TPosition scalePos, CubeFormat, bool = false) {
    return set(request_.a.scalePosition, scalePos);
  }
  int32_t SetScaleBType(TPosition scalePos, CubeFormat, bool = true) { return set(request_.b.scalePosition, scalePos); }

  // The first shape is also the original one, until SetOrgShape gives that.
  virtual int32_t SetShape(int32_t m, int32_t n, int32_t k) {
    if (std::count(request_.originalShape, request_.originalShape + 4, -1) == 4) SetOrgShape(m, n, k);
    return set(request_.shape, {m, n, k});
  }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return set(request_.originalShape, {m, n, ka, kb});
  }

  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set(request_.a.axes, {b, s, n, g, d});
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set(request_.b.axes, {b, s, n, g, d});
  }
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set(request_.c.axes, {b, s, n, g, d});
  }
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
    SetALayout(batchA, m, 1, 1, k);
    SetBLayout(batchB, n, 1, 1, k);
    SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
    return set(request_.normalBatches, true);
  }
  int32_t SetBatchNum(int32_t batch) { return set(request_.batches, batch); }

  int32_t EnableBias(bool isBias = false) { return set(request_.hasBias, isBias); }
  int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
  int32_t SetDequantType(DequantType dequantType) { return set(request_.dequantType, dequantType); }
  int32_t SetTraverse(MatrixTraverse traverse) { return set(request_.traverse, traverse); }
  int32_t SetMadType(MatrixMadType madType) { return set(request_.madType, madType); }
  int32_t SetSparse(bool isSparse = false) { return set(request_.sparse, isSparse); }

  int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1) {
    if (foothillCheckMatmulBase(request_.a.dataType, baseM, baseN, baseK) != 0) return -1;
    return update(request_.base, {baseM, baseN, baseK});
  }
  int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1) {
    const int32_t given[] = {l1Size, l0CSize, ubSize, btSize};
    if (foothillCheckMatmulSpace(request_.chipSpace, given) != 0) return -1;
    return update(request_.givenSpace, given);
  }

  // enableL1CacheUB and enVecND2NZ matter only to chips for which Foothill makes no plans.
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    set(request_.configType, params.mmConfigType);
    set(request_.schedule, params.scheduleType);
    set(request_.traverse, params.traverse);
  }
  void SetMatmulConfigParams(int32_t mmConfigType = 1, bool enableL1CacheUB = false,
                             ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse traverse = MatrixTraverse::NOSET, bool enVecND2NZ = false) {
    SetMatmulConfigParams(MatmulConfigParams(mmConfigType, enableL1CacheUB, scheduleType, traverse, enVecND2NZ));
  }

  // The vendor reserves these two, and its planner ignores them too.
  int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
    return 0;
  }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

  // A failure leaves `tiling` as it was.
  virtual int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    if (foothillPlanMatmul(&request_, &plan_.usedCoreNum, &fits_l1_halves_) != 0) return -1;
    tiling = plan_;
    return 0;
  }
  virtual int64_t GetTiling(optiling::TCubeTiling& tiling) {
    if (MatmulApiTilingBase::GetTiling(plan_) != 0) return -1;
#define FOOTHILL_FIELD(name) tiling.set_##name(plan_.name);
    FOOTHILL_CUBE_TILING_FIELDS(FOOTHILL_FIELD)
#undef FOOTHILL_FIELD
    return 0;
  }

  int32_t GetBaseM() const { return base(plan_.baseM, 0); }
  int32_t GetBaseN() const { return base(plan_.baseN, 1); }
  int32_t GetBaseK() const { return base(plan_.baseK, 2); }
  bool EnableL1BankConflictOptimise() { return fits_l1_halves_; }

 protected:
  template <class Value>
  static int32_t set(int32_t& field, Value value) {
    field = static_cast<int32_t>(value);
    return 0;
  }
  template <size_t count>
  static int32_t set(int32_t (&fields)[count], const int32_t (&values)[count]) {
    std::copy_n(values, count, fields);
    return 0;
  }
  // Like `set`, but -1 keeps what an earlier call gave.
  template <size_t count>
  static int32_t update(int32_t (&fields)[count], const int32_t (&values)[count]) {
    for (size_t index = 0; index < count; ++index) {
      if (values[index] != -1) fields[index] = values[index];
    }
    return 0;
  }

  // The pieces that the last plan makes of M and N. There are none before GetTiling.
  int32_t count_cores(int32_t& dim, int32_t& mDim, int32_t& nDim) const {
    if (plan_.usedCoreNum == 0) return -1;
    dim = plan_.usedCoreNum;
    mDim = ((request_.shape[0] == -1 ? plan_.M : request_.shape[0]) - 1) / plan_.singleCoreM + 1;
    nDim = ((request_.shape[1] == -1 ? plan_.N : request_.shape[1]) - 1) / plan_.singleCoreN + 1;
    return 0;
  }

  foothillMatmulRequest request_{};
  AscendC::tiling::TCubeTiling plan_;

 private:
  using Memory = platform_ascendc::CoreMemType;

  static uint64_t size_of(const platform_ascendc::PlatformAscendC& platform, Memory memory) {
    uint64_t size = 0;
    platform.GetCoreMemSize(memory, size);
    return size;
  }

  static int32_t describe(foothillMatmulOperand& operand, TPosition pos, CubeFormat type, DataType dataType,
                          bool isTrans) {
    set(operand.position, pos);
    set(operand.format, type);
    set(operand.dataType, dataType);
    return set(operand.transposed, isTrans);
  }

  int32_t base(int32_t planned, int axis) const {
    return planned ? planned : request_.base[axis] ? request_.base[axis] : -1;
  }

  bool fits_l1_halves_ = false;
};

}  // namespace matmul_tiling
