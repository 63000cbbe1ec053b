// What MatmulImpl and MatmulClient share: all that sets a product up.
#pragma once

#include "foothill/matmul_setup.h"

namespace foothill::matmul {

// With `kServed`, the object is on a vector core and the cube core does its work.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, const auto& MM_CFG, class MM_CB,
          MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY), bool kServed>
class Base {
  using Input = abi::SetMatmulInput::Which;
  using Shape = abi::SetMatmulShape::Which;
  using Policy = MATMUL_POLICY<MM_CFG, void, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>;
  template <class T>
  using Global = AscendC::GlobalTensor<T>;
  template <class T>
  using Local = AscendC::LocalTensor<T>;

 public:
  using AType = A_TYPE;
  using BType = B_TYPE;
  using CType = C_TYPE;
  using BiasType = BIAS_TYPE;
  using CallBack = MM_CB;
  using SrcAT = typename A_TYPE::T;
  using SrcBT = typename B_TYPE::T;
  using BiasT = typename BIAS_TYPE::T;
  using DstT = typename C_TYPE::T;

  static constexpr MatmulConfig kConfig = AscendC::ToMatmulConfig(MM_CFG);
  static constexpr bool kHasServer = kServed;

  static_assert(std::is_same_v<typename Policy::Builtin, Policy>, "unsupported: Foothill lacks custom Matmul policies");
  static_assert(!kConfig.intraBlockPartSum, "unsupported: Foothill lacks intraBlockPartSum");
  static_assert(!kConfig.isCO1Shared, "unsupported: Foothill lacks isCO1Shared");
  static_assert(kConfig.bmmOutMode == SINGLE_BATCH, "unsupported: Foothill lacks this bmmOutMode");
  static_assert(kConfig.decompMode == DecompressionMode::DECOMP_NONE, "unsupported: Foothill lacks this decompMode");
  static_assert(B_TYPE::format != CubeFormat::SCALAR, "unsupported: Foothill lacks a B in CubeFormat::SCALAR");

  FOOTHILL_INLINE void Init(const TCubeTiling* cubeTiling, AscendC::TPipe* = nullptr) {
    open("Init", cubeTiling, place_);
  }
  FOOTHILL_INLINE void End() { call("End", abi::EndMatmul{}); }

  FOOTHILL_INLINE void SetOrgShape(int orgM, int orgN, int orgK) { SetOrgShape(orgM, orgN, orgK, orgK); }
  FOOTHILL_INLINE void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0) {
    call("SetOrgShape", abi::SetMatmulShape{0, Shape::kOriginal, {orgM, orgN, orgKa, orgKb, orgKc}});
  }
  FOOTHILL_INLINE void SetSingleShape(int singleM, int singleN, int singleK) {
    set_single("SetSingleShape", singleM, singleN, singleK);
  }
  FOOTHILL_INLINE void SetTail(int tailM = -1, int tailN = -1, int tailK = -1) {
    set_single("SetTail", tailM, tailN, tailK);
  }

  FOOTHILL_INLINE void SetTensorA(const Global<SrcAT>& gm, bool isTransposeA = false) {
    set("SetTensorA", Input::kA, gm.operand(), 0, isTransposeA);
  }
  FOOTHILL_INLINE void SetTensorA(const Local<SrcAT>& leftMatrix, bool isTransposeA = false) {
    set("SetTensorA", Input::kA, leftMatrix.operand(), leftMatrix.GetLength(), isTransposeA);
  }
  FOOTHILL_INLINE void SetTensorA(SrcAT aScalar) { set("SetTensorA", Input::kA, abi::kNoOperand, bits_of(aScalar)); }

  FOOTHILL_INLINE void SetTensorB(const Global<SrcBT>& gm, bool isTransposeB = false) {
    set("SetTensorB", Input::kB, gm.operand(), 0, isTransposeB);
  }
  FOOTHILL_INLINE void SetTensorB(const Local<SrcBT>& rightMatrix, bool isTransposeB = false) {
    set("SetTensorB", Input::kB, rightMatrix.operand(), rightMatrix.GetLength(), isTransposeB);
  }

  FOOTHILL_INLINE void SetBias(const Global<BiasT>& biasGlobal) { set_bias(biasGlobal.operand(), 0); }
  FOOTHILL_INLINE void SetBias(const Local<BiasT>& inputBias) { set_bias(inputBias.operand(), inputBias.GetLength()); }
  FOOTHILL_INLINE void DisableBias() { set("DisableBias", Input::kBias, abi::kNoOperand); }
  FOOTHILL_INLINE void ClearBias() { DisableBias(); }

  FOOTHILL_INLINE void SetQuantScalar(uint64_t quantScalar) {
    set_scales("SetQuantScalar", abi::kNoOperand, quantScalar);
  }
  FOOTHILL_INLINE void SetQuantVector(const Global<uint64_t>& quantTensor) {
    set_scales("SetQuantVector", quantTensor.operand(), 0);
  }
  FOOTHILL_INLINE void SetQuantVector(const Local<uint64_t>& quantTensor) {
    set_scales("SetQuantVector", quantTensor.operand(), quantTensor.GetLength());
  }

  FOOTHILL_INLINE void SetSparseIndex(const Global<uint8_t>& indexGlobal) {
    set("SetSparseIndex", Input::kIndices, indexGlobal.operand());
  }
  FOOTHILL_INLINE void SetUserDefInfo(uint64_t tilingPtr) {
    set("SetUserDefInfo", Input::kInfo, abi::kNoOperand, tilingPtr);
  }
  FOOTHILL_INLINE void SetSelfDefineData(uint64_t dataPtr) {
    set("SetSelfDefineData", Input::kData, abi::kNoOperand, dataPtr);
  }

  // A card does not use the size either.
  template <class T>
  FOOTHILL_INLINE void SetWorkspace(const T* addr, int /* size */) {
    set("SetWorkspace", Input::kWorkspace, {reinterpret_cast<uint64_t>(addr), 0, abi::Memory::GM});
  }
  template <class T>
  FOOTHILL_INLINE void SetWorkspace(const Global<T>& addr) {
    set("SetWorkspace", Input::kWorkspace, addr.operand());
  }
  // Only chips whose cube shares a core with UB need one.
  FOOTHILL_INLINE void SetLocalWorkspace(const Local<uint8_t>&) {}

  FOOTHILL_INLINE void SetHF32(bool enableHF32 = false, int32_t transMode = 0) {
    if constexpr (kActive) issue("SetHF32", abi::SetMatmulHf32{enableHF32, transMode == 1});
  }

  FOOTHILL_INLINE void open(const char* name, const TCubeTiling* tiling, uint32_t place) {
    place_ = place;
    if constexpr (kActive) {
      constexpr MatmulApiStaticTiling constants = constants_of(MM_CFG);
      constexpr bool is_static = !std::is_same_v<std::decay_t<decltype(MM_CFG)>, MatmulConfig>;
      constexpr auto options = options_of(kConfig, Policy::kTiles, AscendC::HasSparseIndex<B_TYPE>::value, is_static);
      call(name, abi::OpenMatmul{0, place, GetTPipePtr() != nullptr ? GetTPipePtr()->pool_state.id : 0,
                                 tiling != nullptr || constants.depthA1 != -1, tiling_of(constants, tiling),
                                 matrix_type<A_TYPE>(), matrix_type<B_TYPE>(), matrix_type<C_TYPE>(),
                                 matrix_type<BIAS_TYPE>(), options, callbacks_of(MM_CB{})});
    }
  }

 protected:
  // On the other kind of core, the calls do nothing.
  static constexpr bool kActive = g_coreType == (kServed ? AscendC::AIV : AscendC::AIC);

  template <class Instruction>
  FOOTHILL_INLINE Instruction call(const char* name, Instruction instruction) {
    if constexpr (kActive) {
      instruction.matmul = id_;
      instruction = issue(name, instruction);
      id_ = instruction.matmul;
    }
    return instruction;
  }

  // A configuration may leave a call's code out, and a card then ignores the call or never answers it.
  FOOTHILL_INLINE static bool enabled(const char* name, bool value, const char* option, bool hangs = false) {
    if (kActive && !value) issue(name, abi::DisabledCall{option, hangs});
    return value;
  }

  FOOTHILL_INLINE void set_batches(const char* name, int32_t batchA, int32_t batchB) {
    call(name, abi::SetMatmulShape{0, Shape::kBatches, {batchA, batchB}});
  }

  uint32_t place_ = 0;

 private:
  FOOTHILL_INLINE void set(const char* name, Input which, abi::Operand tensor, uint64_t value = 0,
                           bool transposed = false) {
    call(name, abi::SetMatmulInput{0, which, tensor, value, transposed});
  }
  FOOTHILL_INLINE void set_single(const char* name, int m, int n, int k) {
    if (enabled(name, kConfig.enableSetTail || !kServed, "enableSetTail")) {
      call(name, abi::SetMatmulShape{0, Shape::kSingle, {m, n, k}});
    }
  }
  FOOTHILL_INLINE void set_bias(abi::Operand tensor, uint64_t bytes) {
    if (enabled("SetBias", kConfig.enableSetBias, "enableSetBias")) set("SetBias", Input::kBias, tensor, bytes);
  }
  FOOTHILL_INLINE void set_scales(const char* name, abi::Operand tensor, uint64_t value) {
    if (enabled(name, kConfig.enableQuantVector || !kServed, "enableQuantVector")) {
      set(name, Input::kScales, tensor, value);
    }
  }

  uint32_t id_ = 0;
};

}  // namespace foothill::matmul
