// The copies out of L0C, and the registers that steer them.
#pragma once

#include "basic_api/kernel_operator_block_sync_intf.h"
#include "basic_api/kernel_operator_mm_intf.h"
#include "basic_api/kernel_struct_fixpipe.h"

namespace foothill::cube {

// `Params` is FixpipeParamsV220 or FixpipeParamsArch3510.
template <class T, class U, class Params>
FOOTHILL_INLINE abi::Fixpipe describe(abi::Operand destination, abi::Operand source, abi::Operand scales,
                                      const Params& params, bool to_rows) {
  return {destination,           source,           scales,           type<T>,         type<U>,       params.nSize,
          params.mSize,          params.srcStride, params.dstStride, params.quantPre, params.reluEn, params.unitFlag,
          params.isChannelSplit, to_rows,          FOOTHILL_3510};
}

// Like the vendor's Fixpipe, this leaves its settings in the registers, and most forms begin with a barrier.
FOOTHILL_INLINE void run(const abi::Fixpipe& copy, abi::SetFixpipeMatrices matrices, uint64_t scale) {
  if (copy.to_rows || copy.to_columns) issue("Fixpipe", matrices);
  bool scaled = copy.mode == DEQF16 || copy.mode == QF322B8_PRE || copy.mode == REQ8;
#if FOOTHILL_3510
  scaled |= copy.mode == QF322F32_PRE || copy.mode == QF322F16_PRE || copy.mode == QF322BF16_PRE ||
            copy.mode == QS322BF16_PRE;
#endif
  if (scaled) issue("Fixpipe", abi::SetFixpipeScale{scale});
  if (FOOTHILL_3510 || copy.destination.memory == abi::Memory::GM || copy.scales.memory != abi::Memory::MAX)
    AscendC::PipeBarrier<PIPE_FIX>();
  issue("Fixpipe", copy);
}

template <class T, class U>
FOOTHILL_INLINE void fixpipe(abi::Operand destination, abi::Operand source, abi::Operand scales,
                             const AscendC::FixpipeParamsV220& params, AscendC::CO2Layout layout) {
  bool to_rows = (FOOTHILL_3510 || destination.memory == abi::Memory::GM) && layout == AscendC::CO2Layout::ROW_MAJOR;
  run(describe<T, U>(destination, source, scales, params, to_rows),
      {params.ndNum, params.srcNdStride, params.dstNdStride}, params.deqScalar);
}

#if !FOOTHILL_3510
template <class T, class U, class S>
FOOTHILL_INLINE void fixpipe(abi::Operand destination, abi::Operand source, abi::Operand scales,
                             const AscendC::FixpipeParams<S>& old) {
  const AscendC::Nz2NdParams& rows = old.nz2ndParams;
  uint16_t m = old.burstLen / 2, n = rows.nz2ndEn ? rows.originalNSize : old.cburstNum * 16;
  uint32_t strip_blocks = rows.nz2ndEn ? 0 : old.burstLen * sizeof(AscendC::PrimT<T>) / 4;
  AscendC::FixpipeParamsV220 params(n, m, (old.srcStride + (m + 15) / 16) * 16, old.dstStride + strip_blocks,
                                    old.reluEn, old.quantParams.quantPre, old.quantParams.deqScalar, rows.ndNum,
                                    rows.srcNdStride, rows.dstNdStride, old.unitFlag);
  fixpipe<T, U>(destination, source, scales, params,
                rows.nz2ndEn ? AscendC::CO2Layout::ROW_MAJOR : AscendC::CO2Layout::NZ);
}
#endif

template <class T, class U>
FOOTHILL_INLINE void copy_out(abi::Operand destination, abi::Operand source,
                              const AscendC::DataCopyCO12DstParams& params) {
  issue("DataCopy", abi::Fixpipe{destination, source, abi::kNoOperand, type<T>, type<U>, params.nSize, params.mSize,
                                 params.srcStride, params.dstStride, params.quantPre, params.reluPre, params.unitFlag,
                                 params.channelSplit, params.nz2ndEn});
}

}  // namespace foothill::cube

namespace AscendC {

// In all of these, `Tensor` is LocalTensor or GlobalTensor.

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Tensor>
FOOTHILL_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& intriParams) {
  static_assert(config.format != CO2Layout::COLUMN_MAJOR, "COLUMN_MAJOR needs FixpipeParamsArch3510");
  foothill::cube::fixpipe<T, U>(dst.operand(), src.operand(), foothill::abi::kNoOperand, intriParams, config.format);
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class S = uint64_t,
          foothill::cube::IfElement<S, uint64_t> = true, template <class> class Tensor>
FOOTHILL_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,
                             const FixpipeParamsV220& intriParams) {
  static_assert(config.format != CO2Layout::COLUMN_MAJOR, "COLUMN_MAJOR needs FixpipeParamsArch3510");
  foothill::cube::fixpipe<T, U>(dst.operand(), src.operand(), cbufWorkspace.operand(), intriParams, config.format);
}

#if !FOOTHILL_3510
template <class T, class U, class S, foothill::cube::IfElement<U, S> = true, template <class> class Tensor>
FOOTHILL_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParams<S>& intriParams) {
  foothill::cube::fixpipe<T, U>(dst.operand(), src.operand(), foothill::abi::kNoOperand, intriParams);
}

template <class T, class U, class S, class V, foothill::cube::IfElement<U, V> = true, template <class> class Tensor>
FOOTHILL_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,
                             const FixpipeParams<V>& intriParams) {
  foothill::cube::fixpipe<T, U>(dst.operand(), src.operand(), cbufWorkspace.operand(), intriParams);
}
#endif

template <class T, class U, template <class> class Tensor>
FOOTHILL_INLINE void DataCopy(const Tensor<T>& dst, const LocalTensor<U>& src,
                              const DataCopyCO12DstParams& intriParams) {
  foothill::cube::copy_out<T, U>(dst.operand(), src.operand(), intriParams);
}

FOOTHILL_INLINE void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride,
                                         std::conditional_t<FOOTHILL_3510, uint32_t, uint16_t> dstNdStride) {
  foothill::issue("SetFixpipeNz2ndFlag", foothill::abi::SetFixpipeMatrices{ndNum, srcNdStride, dstNdStride});
}

FOOTHILL_INLINE void SetFixpipePreQuantFlag(uint64_t config) {
  foothill::issue("SetFixpipePreQuantFlag", foothill::abi::SetFixpipeScale{config});
}

// No instruction of dav-2201 uses a tensor for ReLU.
template <class T, bool setRelu = false>
FOOTHILL_INLINE void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false) {
  foothill::issue("SetFixPipeConfig",
                  foothill::abi::SetFixpipeScales{setRelu ? foothill::abi::kNoOperand : preData.operand(), isUnitFlag});
}

template <class T>
FOOTHILL_INLINE void SetFixPipeConfig(const LocalTensor<T>& /* reluPre */, const LocalTensor<T>& quantPre,
                                      bool isUnitFlag = false) {
  SetFixPipeConfig(quantPre, isUnitFlag);
}

}  // namespace AscendC
