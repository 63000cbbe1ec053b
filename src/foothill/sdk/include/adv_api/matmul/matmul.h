// MatmulImpl: the Matmul that a cube core runs by itself.
#pragma once

#include "adv_api/matmul/constant_tiling.h"
#include "foothill/matmul_base.h"

namespace AscendC {

// Its calls never wait for their results, whatever `sync` says. `Tensor` is GlobalTensor or LocalTensor.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulImpl
    : public foothill::matmul::Base<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY, false> {
  using DstT = typename C_TYPE::T;
  static constexpr auto kAnswer = foothill::abi::MatmulAnswer::kNever;

 public:
  FOOTHILL_INLINE MatmulImpl() {}

  FOOTHILL_INLINE void SetSubBlockIdx(uint8_t subBlockIdx) { sub_block_ = subBlockIdx; }
  FOOTHILL_INLINE uint8_t GetSubBlockIdx() { return sub_block_; }
  FOOTHILL_INLINE void SetBatchNum(int32_t batchA, int32_t batchB) { this->set_batches("SetBatchNum", batchA, batchB); }

  template <bool sync = true>
  FOOTHILL_INLINE bool Iterate(bool enPartialSum = false) {
    return this->call("Iterate", foothill::abi::IterateOnce{0, enPartialSum, false, foothill::abi::kNoOperand}).more;
  }
  template <bool sync = true, class T>
  FOOTHILL_INLINE bool Iterate(bool enPartialSum, const LocalTensor<T>& localCmatrix) {
    static_assert(PhyPosIsL0C(C_TYPE::pos), "to keep the sums in a tensor of your own, give C the position CO1");
    return this->call("Iterate", foothill::abi::IterateOnce{0, enPartialSum, false, localCmatrix.operand()}).more;
  }

  template <bool sync = true, template <class> class Tensor>
  FOOTHILL_INLINE void GetTensorC(const Tensor<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    if constexpr (PhyPosIsL0C(C_TYPE::pos)) return;
    auto output = foothill::matmul::output(c, enAtomic, enSequentialWrite);
    this->call("GetTensorC", foothill::abi::GetTile{0, output, kAnswer});
  }

  template <bool sync = true, template <class> class Tensor>
  FOOTHILL_INLINE void IterateAll(const Tensor<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                                  bool /* waitIterateAll */ = false, bool /* fakeMsg */ = false) {
    auto output = foothill::matmul::output(c, enAtomic, enSequentialWrite);
    this->call("IterateAll", foothill::abi::IterateAll{0, output, kAnswer, false});
  }

  template <template <class> class Tensor>
  FOOTHILL_INLINE void IterateBatch(const Tensor<DstT>& c, bool enPartialSum, uint8_t enAtomic, bool enSequentialWrite,
                                    uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0,
                                    uint32_t /* matrixStrideC */ = 0) {
    auto output = foothill::matmul::output(c, enAtomic, enSequentialWrite);
    this->call("IterateBatch",
               foothill::abi::IterateBatches{0, output, kAnswer, 1, matrixStrideA, matrixStrideB, enPartialSum});
  }

 private:
  uint8_t sub_block_ = 0;
};

}  // namespace AscendC
