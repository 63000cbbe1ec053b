// DataCopy and DataCopyPad.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace AscendC {

// Gaps run from the end of one block to the start of the next. DataCopy counts all in units of 32 bytes;
// DataCopyPad counts the length and the gap in GM in bytes.
struct DataCopyParams {
  constexpr DataCopyParams() {}
  constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t source_gap, uint16_t destination_gap)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap) {}

  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcStride = 0, srcGap;
  };
  union {
    uint16_t dstStride = 0, dstGap;
  };
};

struct DataCopyExtParams {
  constexpr DataCopyExtParams() {}
  constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t source_gap, uint32_t destination_gap,
                              uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap), rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() {}
  constexpr DataCopyPadExtParams(bool with_value, uint8_t left, uint8_t right, T value)
      : isPad(with_value), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;  // in elements
  T paddingValue = 0;
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

}  // namespace AscendC

namespace foothill {

template <class Destination, class Source, class Params, class Value = uint64_t>
FOOTHILL_INLINE void copy(const char* name, abi::Copy::Form form, const Destination& destination, const Source& source,
                          const Params& params, const AscendC::DataCopyPadExtParams<Value>& padding = {}) {
  abi::Copy instruction{name,
                        destination.operand(),
                        source.operand(),
                        form,
                        sizeof(typename Source::PrimType),
                        params.blockCount,
                        params.blockLen,
                        params.srcStride,
                        params.dstStride,
                        padding.isPad,
                        padding.leftPadding,
                        padding.rightPadding,
                        bits_of(padding.paddingValue)};
  engine.copy(&instruction);
}

template <template <class> class Destination, template <class> class Source, class T>
using if_copyable = std::enable_if_t<std::is_same_v<Destination<T>, AscendC::LocalTensor<T>> ||
                                     std::is_same_v<Source<T>, AscendC::LocalTensor<T>>>;

}  // namespace foothill

namespace AscendC {

template <class T, template <class> class Destination, template <class> class Source>
FOOTHILL_INLINE foothill::if_copyable<Destination, Source, T> DataCopy(const Destination<T>& dst, const Source<T>& src,
                                                                       uint32_t count) {
  foothill::copy("DataCopy", foothill::abi::Copy::Form::kCount, dst, src, DataCopyExtParams(1, count, 0, 0, 0));
}

template <class T, template <class> class Destination, template <class> class Source>
FOOTHILL_INLINE foothill::if_copyable<Destination, Source, T> DataCopy(const Destination<T>& dst, const Source<T>& src,
                                                                       const DataCopyParams& params) {
  foothill::copy("DataCopy", foothill::abi::Copy::Form::kBlocks, dst, src, params);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                                 const DataCopyPadExtParams<T>& padding) {
  foothill::copy("DataCopyPad", foothill::abi::Copy::Form::kPadded, dst, src, params, padding);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                                 const DataCopyPadParams& padding) {
  foothill::copy("DataCopyPad", foothill::abi::Copy::Form::kPadded, dst, src, params, padding);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                                 const DataCopyExtParams& params) {
  foothill::copy("DataCopyPad", foothill::abi::Copy::Form::kPadded, dst, src, params);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  foothill::copy("DataCopyPad", foothill::abi::Copy::Form::kPadded, dst, src, params);
}

}  // namespace AscendC
