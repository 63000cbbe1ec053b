// MatmulClient: the Matmul of a mixed kernel, which vector cores call and their cube core runs.
#pragma once

#include "adv_api/matmul/matmul.h"
#include "basic_api/kernel_operator_cross_core_intf.h"
#include "basic_api/kernel_operator_data_copy_intf.h"

namespace AscendC {

// With enableMixDualMaster there are no messages: both kinds of core make each call, and meet at flags.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulClient : public foothill::matmul::Base<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY,
                                                   !ToMatmulConfig(MM_CFG).enableMixDualMaster> {
  using DstT = typename C_TYPE::T;
  using Answer = foothill::abi::MatmulAnswer;
  using Output = foothill::abi::MatmulOutput;
  static constexpr MatmulConfig kCfg = ToMatmulConfig(MM_CFG);
  static constexpr bool kDual = kCfg.enableMixDualMaster;
  static constexpr Output kWorkspace{foothill::abi::kNoOperand, 0, 0, false};

 public:
  FOOTHILL_INLINE MatmulClient() {}

  template <bool sync = true>
  FOOTHILL_INLINE bool Iterate(bool enPartialSum = false) {
    require_mode("Iterate", ITERATE_MODE_NORMAL);
    auto once = ask("Iterate", foothill::abi::IterateOnce{0, enPartialSum, !sync, foothill::abi::kNoOperand});
    ahead_ = !sync;
    return once.more;
  }

  template <bool sync = true>
  FOOTHILL_INLINE void GetTensorC(const GlobalTensor<DstT>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    get(foothill::matmul::output(gm, enAtomic, enSequentialWrite), answer(sync, false));
  }
  template <bool sync = true, bool doPad = false>
  FOOTHILL_INLINE void GetTensorC(const LocalTensor<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                                  uint32_t /* height */ = 0, uint32_t /* width */ = 0, uint32_t /* srcGap */ = 0,
                                  uint32_t /* dstGap */ = 0) {
    static_assert(!doPad, "unsupported: Foothill lacks doPad");
    Output output = foothill::matmul::output(c, enAtomic, enSequentialWrite);
    ahead_ ? (void)collect("GetTensorC", output, true) : get(output, Answer::kAtOnce);
  }
  template <bool sync = true>
  FOOTHILL_INLINE void GetTensorC(const GlobalTensor<DstT>& gm, const LocalTensor<DstT>& co2Local, uint8_t enAtomic = 0,
                                  bool enSequentialWrite = false) {
    GetTensorC<sync>(gm, enAtomic, enSequentialWrite);
    if ASCEND_IS_AIV
      DataCopy(co2Local, gm, co2Local.GetSize()), WaitGetTensorC();
  }
  template <bool sync = true>
  FOOTHILL_INLINE GlobalTensor<DstT> GetTensorC(uint8_t /* enAtomic */ = 0, bool /* enSequentialWrite */ = false) {
    return collect("GetTensorC", kWorkspace, false);
  }
  FOOTHILL_INLINE void AsyncGetTensorC(const LocalTensor<DstT>& c) {
    collect("AsyncGetTensorC", foothill::matmul::output(c, 0, true), false);
  }
  FOOTHILL_INLINE void WaitGetTensorC() {
    TEventID id = GetTPipePtr()->FetchEventID(HardEvent::MTE2_V);
    set_flag(PIPE_MTE2, PIPE_V, id), wait_flag(PIPE_MTE2, PIPE_V, id);
  }

  template <bool sync = true>
  FOOTHILL_INLINE void IterateAll(const GlobalTensor<DstT>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                                  bool waitIterateAll = false, bool fakeMsg = false) {
    require_mode("IterateAll", ITERATE_MODE_ALL);
    Output output = foothill::matmul::output(gm, enAtomic, enSequentialWrite);
    if constexpr (kDual && g_coreType == AIV) CrossCoreSetFlag<2, PIPE_MTE3>(foothill::abi::kMatmulStartFlag);
    if constexpr (kDual && g_coreType == AIC) CrossCoreWaitFlag(foothill::abi::kMatmulStartFlag);
    this->call("IterateAll", foothill::abi::IterateAll{0, output, answer(sync, waitIterateAll), fakeMsg});
    if (kDual && g_coreType == AIC && (sync || waitIterateAll)) CrossCoreSetFlag<2, PIPE_FIX>(this->place_);
    if constexpr (kDual && sync) WaitIterateAll();
  }
  template <bool sync = true>
  FOOTHILL_INLINE void IterateAll(const LocalTensor<DstT>& ubCmatrix, uint8_t enAtomic = 0) {
    require_mode("IterateAll", ITERATE_MODE_ALL);
    Output output = foothill::matmul::output(ubCmatrix, enAtomic, false);
    ask("IterateAll", foothill::abi::IterateAll{0, output, answer(sync, false), false});
  }
  FOOTHILL_INLINE void WaitIterateAll() {
    if constexpr (!kDual) this->call("WaitIterateAll", foothill::abi::AwaitMatmul{});
    if constexpr (kDual && g_coreType == AIV) CrossCoreWaitFlag(this->place_);
  }

  template <bool sync = true, bool waitIterateBatch = false, template <class> class Tensor>
  FOOTHILL_INLINE void IterateBatch(const Tensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                                    uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0,
                                    uint32_t /* matrixStrideC */ = 0, bool enPartialSum = false, uint8_t enAtomic = 0) {
    require_mode("IterateBatch", ITERATE_MODE_BATCH);
    this->set_batches("IterateBatch", batchA, batchB);
    ask("IterateBatch",
        foothill::abi::IterateBatches{0, foothill::matmul::output(c, enAtomic, enSequentialWrite),
                                      answer(sync, waitIterateBatch), 1, matrixStrideA, matrixStrideB, enPartialSum});
  }
  template <bool sync = true, bool waitIterateBatch = false>
  FOOTHILL_INLINE void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                                     uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0,
                                     uint32_t /* matrixStrideC */ = 0, bool enPartialSum = false,
                                     uint8_t enAtomic = 0) {
    if (!this->enabled("IterateNBatch", kCfg.isNBatch, "isNBatch")) return;
    require_mode("IterateNBatch", ITERATE_MODE_N_BATCH);
    this->set_batches("IterateNBatch", batchA, batchB);
    Output output{foothill::abi::kNoOperand, 0, enAtomic, enSequentialWrite};
    ask("IterateNBatch", foothill::abi::IterateBatches{0, output, answer(sync, waitIterateBatch), batchLoop,
                                                       matrixStrideA, matrixStrideB, enPartialSum});
  }
  FOOTHILL_INLINE void WaitIterateBatch() { ask("WaitIterateBatch", foothill::abi::AwaitMatmul{}); }

  // The engine knows the counts of batches from IterateNBatch.
  template <bool sync = true>
  FOOTHILL_INLINE GlobalTensor<DstT> GetBatchTensorC(uint32_t, uint32_t, bool = false) {
    return collect("GetBatchTensorC", kWorkspace, false);
  }
  template <bool sync = true>
  FOOTHILL_INLINE void GetBatchTensorC(const LocalTensor<DstT>& c, uint32_t, uint32_t, bool = false) {
    collect("GetBatchTensorC", foothill::matmul::output(c, 0, false), true);
  }
  template <bool sync = true, class... Arguments>
  FOOTHILL_INLINE auto GetBatchC(const Arguments&... arguments) {
    return GetBatchTensorC<sync>(arguments...);
  }

 private:
  static constexpr Answer answer(bool sync, bool waits) {
    return sync ? Answer::kAtOnce : waits ? Answer::kToWait : Answer::kNever;
  }

  template <class Instruction>
  FOOTHILL_INLINE Instruction ask(const char* name, Instruction instruction) {
    static_assert(!kDual || sizeof instruction == 0, "with enableMixDualMaster, only IterateAll into GM gives results");
    return this->call(name, instruction);
  }
  FOOTHILL_INLINE void require_mode(const char* name, IterateMode mode) {
    this->enabled(name, kCfg.iterateMode & mode, "iterateMode", true);
  }
  FOOTHILL_INLINE void get(Output output, Answer how) {
    this->enabled("GetTensorC", kCfg.enableGetTensorC, "enableGetTensorC", true);
    ask("GetTensorC", foothill::abi::GetTile{0, output, how});
  }
  FOOTHILL_INLINE GlobalTensor<DstT> collect(const char* name, Output output, bool orders_vector) {
    auto result = ask(name, foothill::abi::CollectResult{0, output, orders_vector});
    GlobalTensor<DstT> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<DstT*>(result.address), result.count);
    return tensor;
  }

  bool ahead_ = false;
};

}  // namespace AscendC
