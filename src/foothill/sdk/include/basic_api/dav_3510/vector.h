// The vector instructions that only dav-3510 has, apart from those in the table of lane-wise ones.
// A `Mask` is a number of leading lanes, or an array of bits.
#pragma once

#include "basic_api/kernel_operator_vec_cmpsel_intf.h"
#include "basic_api/kernel_operator_vec_duplicate_intf.h"

namespace foothill {

template <class U, class T>
FOOTHILL_INLINE void compare_sorted(const char* name, Local<U> dst, SortedSources<AscendC::LocalTensor<T>> sources,
                                    AscendC::CMPMODE mode, const abi::Extent& extent) {
  using Mode = AscendC::CMPMODE;
  Mode mirrored = mode == Mode::LT   ? Mode::GT
                  : mode == Mode::GT ? Mode::LT
                  : mode == Mode::LE ? Mode::GE
                  : mode == Mode::GE ? Mode::LE
                                     : mode;
  compare(name, dst, sources.tensor, sources.scalar, sources.scalar_first ? mirrored : mode, extent);
}

// Two tensors stay two tensors, unless the mode asks for a scalar.
template <const AscendC::BinaryConfig& config, class T, class First, class Second>
FOOTHILL_INLINE void select_either(Local<T> dst, abi::Operand bits, const First& src0, const Second& src1,
                                   AscendC::SELMODE mode, abi::Extent extent) {
  if constexpr (is_local_tensor<First> && is_local_tensor<Second>) {
    if (mode != AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE) return select(dst, bits, src0, src1, mode, extent);
  }
  auto [tensor, scalar, scalar_first] = sort_out<config>("Select", src0, src1, 2);
  if (scalar_first) extent.strides[1] = extent.strides[2];
  issue("Select", abi::Select{element_of<T>,
                              static_cast<uint8_t>(mode),
                              true,
                              true,
                              {dst.operand(), tensor.operand()},
                              bits,
                              bits_of(scalar),
                              extent,
                              scalar_first});
}

}  // namespace foothill

namespace AscendC {

template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class First, class Second>
FOOTHILL_INLINE void Compares(foothill::Local<U> dst, const First& src0, const Second& src1, CMPMODE cmpMode,
                              uint32_t count) {
  foothill::compare_sorted("Compares", dst, foothill::sort_out<config>("Compares", src0, src1), cmpMode,
                           foothill::extent(count));
}

template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class First, class Second, class Mask>
FOOTHILL_INLINE void Compares(foothill::Local<U> dst, const First& src0, const Second& src1, CMPMODE cmpMode, Mask mask,
                              uint8_t repeatTime, const UnaryRepeatParams& repeatParams) {
  foothill::compare_sorted("Compares", dst, foothill::sort_out<config>("Compares", src0, src1), cmpMode,
                           foothill::extent<U, false>(mask, repeatTime, repeatParams));
}

// The older name of Compares.
template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class First, class Second>
FOOTHILL_INLINE void CompareScalar(foothill::Local<U> dst, const First& src0, const Second& src1, CMPMODE cmpMode,
                                   uint32_t count) {
  foothill::compare_sorted("CompareScalar", dst, foothill::sort_out<config>("CompareScalar", src0, src1), cmpMode,
                           foothill::extent(count));
}

template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class First, class Second, class Mask>
FOOTHILL_INLINE void CompareScalar(foothill::Local<U> dst, const First& src0, const Second& src1, CMPMODE cmpMode,
                                   Mask mask, uint8_t repeatTime, const UnaryRepeatParams& repeatParams) {
  foothill::compare_sorted("CompareScalar", dst, foothill::sort_out<config>("CompareScalar", src0, src1), cmpMode,
                           foothill::extent<U, false>(mask, repeatTime, repeatParams));
}

template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class U, class First, class Second>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, const First& src0, const Second& src1,
                            SELMODE selMode, uint32_t count) {
  foothill::select_either<config>(dst, selMask.operand(), src0, src1, selMode, foothill::extent(count));
}

template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class U, class First, class Second, class Mask>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, const First& src0, const Second& src1,
                            SELMODE selMode, Mask mask, uint8_t repeatTime, const BinaryRepeatParams& repeatParams) {
  foothill::select_either<config>(dst, selMask.operand(), src0, src1, selMode,
                                  foothill::extent<T, isSetMask>(mask, repeatTime, repeatParams));
}

// Repeats the first element of `src`.
template <class T>
FOOTHILL_INLINE void Duplicate(foothill::Local<T> dst, foothill::Local<T> src, int32_t count) {
  Duplicate(dst, foothill::scalar_from<PrimT<T>>("Duplicate", 1, src), count);
}

template <class T, bool isSetMask = true>
FOOTHILL_INLINE void Copy(foothill::Local<T> dst, foothill::Local<T> src, uint32_t count) {
  foothill::issue("Copy", foothill::abi::CopyLanes{
                              foothill::element_of<T>, {dst.operand(), src.operand()}, foothill::extent(count)});
}

template <class T>
FOOTHILL_INLINE void Interleave(foothill::Local<T> dst0, foothill::Local<T> dst1, foothill::Local<T> src0,
                                foothill::Local<T> src1, int32_t count) {
  foothill::issue("Interleave", foothill::abi::Interleave{foothill::element_of<T>,
                                                          false,
                                                          false,
                                                          {dst0.operand(), dst1.operand()},
                                                          {src0.operand(), src1.operand()},
                                                          count});
}

template <class T>
FOOTHILL_INLINE void DeInterleave(foothill::Local<T> dst0, foothill::Local<T> dst1, foothill::Local<T> src0,
                                  foothill::Local<T> src1, int32_t count) {
  foothill::issue("DeInterleave", foothill::abi::Interleave{foothill::element_of<T>,
                                                            true,
                                                            false,
                                                            {dst0.operand(), dst1.operand()},
                                                            {src0.operand(), src1.operand()},
                                                            count});
}

template <class T>
FOOTHILL_INLINE void DeInterleave(foothill::Local<T> dst0, foothill::Local<T> dst1, foothill::Local<T> src,
                                  int32_t srcCount) {
  foothill::issue(
      "DeInterleave",
      foothill::abi::Interleave{
          foothill::element_of<T>, true, true, {dst0.operand(), dst1.operand()}, {src.operand(), {}}, srcCount});
}

template <class T>
FOOTHILL_INLINE void Scatter(foothill::Local<T> dst, foothill::Local<T> src, foothill::Local<uint32_t> dstOffset,
                             uint32_t dstBaseAddr, uint32_t count) {
  foothill::issue("Scatter",
                  foothill::abi::Scatter{foothill::element_of<T>, dst.operand(), src.operand(), dstOffset.operand(),
                                         dstBaseAddr, foothill::count_mask(count), 1, 8});
}

template <class T, class Mask>
FOOTHILL_INLINE void Scatter(foothill::Local<T> dst, foothill::Local<T> src, foothill::Local<uint32_t> dstOffset,
                             uint32_t dstBaseAddr, Mask mask, uint8_t repeatTime, uint8_t srcRepStride) {
  foothill::issue("Scatter",
                  foothill::abi::Scatter{foothill::element_of<T>, dst.operand(), src.operand(), dstOffset.operand(),
                                         dstBaseAddr, foothill::mask_of<T>(mask), repeatTime, srcRepStride});
}

}  // namespace AscendC
