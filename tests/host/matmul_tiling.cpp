// The planners of Matmul, with their methods by name, and a tiling class as an operator declares it.
#include <cstring>
#include <string>

#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

using namespace matmul_tiling;

namespace {

struct Argument {
  template <class T>
  operator T() const {
    return static_cast<T>(value);
  }
  int32_t value;
};

}  // namespace

#define METHOD(method, ...) \
  if (name == #method) return planner->method(__VA_ARGS__)

extern "C" MultiCoreMatmulTiling* make(const int32_t* sizes) {
  if (sizes == nullptr) return new MultiCoreMatmulTiling(*platform_ascendc::PlatformAscendCManager::GetInstance());
  const Argument* x = reinterpret_cast<const Argument*>(sizes);
  return new MultiCoreMatmulTiling(PlatformInfo{x[0], x[1], x[2], x[3], x[4], x[5]});
}

extern "C" void destroy(MultiCoreMatmulTiling* planner) { delete planner; }

extern "C" int call(MultiCoreMatmulTiling* planner, const char* method, int32_t* values) {
  const Argument* x = reinterpret_cast<const Argument*>(values);
  std::string name = method;
  METHOD(SetAType, x[0], x[1], x[2], x[3]);
  METHOD(SetBType, x[0], x[1], x[2], x[3]);
  METHOD(SetCType, x[0], x[1], x[2]);
  METHOD(SetBiasType, x[0], x[1], x[2]);
  METHOD(SetShape, x[0], x[1], x[2]);
  METHOD(SetOrgShape, x[0], x[1], x[2], x[3]);
  METHOD(SetALayout, x[0], x[1], x[2], x[3], x[4]);
  METHOD(SetBLayout, x[0], x[1], x[2], x[3], x[4]);
  METHOD(SetCLayout, x[0], x[1], x[2], x[3], x[4]);
  METHOD(SetBatchInfoForNormal, x[0], x[1], x[2], x[3], x[4]);
  METHOD(SetBatchNum, x[0]);
  METHOD(EnableBias, x[0]);
  METHOD(SetDequantType, x[0]);
  METHOD(SetTraverse, x[0]);
  METHOD(SetMadType, x[0]);
  METHOD(SetSparse, x[0]);
  METHOD(SetFixSplit, x[0], x[1], x[2]);
  METHOD(SetBufferSpace, x[0], x[1], x[2], x[3]);
  METHOD(SetDim, x[0]);
  METHOD(SetAlignSplit, x[0], x[1], x[2]);
  METHOD(SetSingleShape, x[0], x[1], x[2]);
  METHOD(SetSingleRange, x[0], x[1], x[2], x[3], x[4], x[5]);
  METHOD(GetTiling, *reinterpret_cast<TCubeTiling*>(values));
  METHOD(GetSingleShape, values[0], values[1], values[2]);
  METHOD(GetCoreNum, values[0], values[1], values[2]);
  METHOD(GetBaseM, );
  METHOD(GetBaseN, );
  METHOD(GetBaseK, );
  METHOD(EnableL1BankConflictOptimise, );
  if (name == "EnableMultiCoreSplitK") return planner->EnableMultiCoreSplitK(x[0]), 0;
  if (name == "SetMatmulConfigParams") return planner->SetMatmulConfigParams(x[0], x[1], x[2], x[3]), 0;
  return -2;
}

namespace optiling {
BEGIN_TILING_DATA_DEF(Fused)
TILING_DATA_FIELD_DEF(uint8_t, mode);
TILING_DATA_FIELD_DEF_ARR(uint16_t, 4, sizes);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
TILING_DATA_FIELD_DEF(float, alpha);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(FusedMatmul, Fused)
}  // namespace optiling

// Fills `bytes` by SaveToBuffer from a copy, or else in place. `room` gets the plan's needs.
extern "C" int fused(void* bytes, int capacity, bool in_place, SysTilingTempBufSize* room) {
  optiling::Fused tiling;
  if (in_place) tiling.SetDataPtr(bytes);
  BatchMatmulTiling planner;
  planner.SetShape(48, 80, 32);
  if (planner.GetTiling(tiling.cube) != 0 || BatchMatmulGetTmpBufSize(tiling.cube, *room) != 0) return -1;
  uint16_t sizes[] = {1, 2, 3, 0};
  tiling.set_sizes(sizes);
  tiling.get_sizes()[3] = 4;
  tiling.set_mode(7);
  tiling.set_alpha(0.25f * tiling.get_mode());
  optiling::Fused copy = tiling;
  copy.SaveToBuffer(bytes, capacity);
  return copy.GetDataSize();
}
