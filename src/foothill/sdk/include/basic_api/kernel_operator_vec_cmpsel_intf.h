// Compare, which gives one bit for each lane, and Select, which chooses lanes by such bits.
// A `Mask` is a number of leading lanes, or an array of bits.
#pragma once

#include "foothill/vector.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace foothill {

template <class T, class U>
FOOTHILL_INLINE void compare(Local<U> dst, Local<T> src0, Local<T> src1, AscendC::CMPMODE mode,
                             const abi::Extent& extent) {
  issue("Compare", abi::Compare{element_of<T>,
                                static_cast<uint8_t>(mode),
                                false,
                                false,
                                {dst.operand(), src0.operand(), src1.operand()},
                                0,
                                extent});
}

template <class T, class U>
FOOTHILL_INLINE void compare(const char* name, Local<U> dst, Local<T> src0, Scalar<T> scalar, AscendC::CMPMODE mode,
                             const abi::Extent& extent) {
  issue(name, abi::Compare{element_of<T>,
                           static_cast<uint8_t>(mode),
                           true,
                           false,
                           {dst.operand(), src0.operand()},
                           bits_of(scalar),
                           extent});
}

template <class T>
FOOTHILL_INLINE void select(Local<T> dst, abi::Operand bits, Local<T> src0, Local<T> src1, AscendC::SELMODE mode,
                            const abi::Extent& extent, bool loads_register = true) {
  issue("Select", abi::Select{element_of<T>,
                              static_cast<uint8_t>(mode),
                              false,
                              loads_register,
                              {dst.operand(), src0.operand(), src1.operand()},
                              bits,
                              0,
                              extent});
}

template <class T>
FOOTHILL_INLINE void select(Local<T> dst, abi::Operand bits, Local<T> src0, Scalar<T> scalar, AscendC::SELMODE mode,
                            const abi::Extent& extent, bool loads_register = true) {
  issue("Select", abi::Select{element_of<T>,
                              static_cast<uint8_t>(mode),
                              true,
                              loads_register,
                              {dst.operand(), src0.operand()},
                              bits,
                              bits_of(scalar),
                              extent});
}

}  // namespace foothill

namespace AscendC {

// Into a tensor, the mask plays no part.

template <class T, class U>
FOOTHILL_INLINE void Compare(foothill::Local<U> dst, foothill::Local<T> src0, foothill::Local<T> src1, CMPMODE cmpMode,
                             uint32_t count) {
  foothill::compare(dst, src0, src1, cmpMode, foothill::extent(count));
}

template <class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Compare(foothill::Local<U> dst, foothill::Local<T> src0, foothill::Local<T> src1, CMPMODE cmpMode,
                             Mask mask, uint8_t repeatTime, const BinaryRepeatParams& repeatParams) {
  foothill::compare(dst, src0, src1, cmpMode, foothill::extent<T, false>(mask, repeatTime, repeatParams));
}

// One repeat, into the register.
template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Compare(foothill::Local<T> src0, foothill::Local<T> src1, CMPMODE cmpMode, Mask mask,
                             const BinaryRepeatParams& repeatParams) {
  foothill::issue("Compare", foothill::abi::Compare{foothill::element_of<T>,
                                                    static_cast<uint8_t>(cmpMode),
                                                    false,
                                                    true,
                                                    {{}, src0.operand(), src1.operand()},
                                                    0,
                                                    foothill::extent<T, isSetMask>(mask, 1, repeatParams)});
}

template <class T>
FOOTHILL_INLINE void GetCmpMask(foothill::Local<T> dst) {
  foothill::issue("GetCmpMask", foothill::abi::MoveCompareMask{dst.operand(), true});
}

template <class T>
FOOTHILL_INLINE void SetCmpMask(foothill::Local<T> src) {
  foothill::issue("SetCmpMask", foothill::abi::MoveCompareMask{src.operand(), false});
}

// On dav-3510 these take their scalars in more ways.
#if !FOOTHILL_3510
template <class T, class U>
FOOTHILL_INLINE void Compares(foothill::Local<U> dst, foothill::Local<T> src0, foothill::Scalar<T> src1Scalar,
                              CMPMODE cmpMode, uint32_t count) {
  foothill::compare("Compares", dst, src0, src1Scalar, cmpMode, foothill::extent(count));
}

template <class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Compares(foothill::Local<U> dst, foothill::Local<T> src0, foothill::Scalar<T> src1Scalar,
                              CMPMODE cmpMode, Mask mask, uint8_t repeatTime, const UnaryRepeatParams& repeatParams) {
  foothill::compare("Compares", dst, src0, src1Scalar, cmpMode,
                    foothill::extent<T, false>(mask, repeatTime, repeatParams));
}

// The older name of Compares.
template <class T, class U>
FOOTHILL_INLINE void CompareScalar(foothill::Local<U> dst, foothill::Local<T> src0, foothill::Scalar<T> src1Scalar,
                                   CMPMODE cmpMode, uint32_t count) {
  foothill::compare("CompareScalar", dst, src0, src1Scalar, cmpMode, foothill::extent(count));
}

template <class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void CompareScalar(foothill::Local<U> dst, foothill::Local<T> src0, foothill::Scalar<T> src1Scalar,
                                   CMPMODE cmpMode, Mask mask, uint8_t repeatTime,
                                   const UnaryRepeatParams& repeatParams) {
  foothill::compare("CompareScalar", dst, src0, src1Scalar, cmpMode,
                    foothill::extent<T, false>(mask, repeatTime, repeatParams));
}

template <class T, class U>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, foothill::Local<T> src0,
                            foothill::Local<T> src1, SELMODE selMode, uint32_t count) {
  foothill::select(dst, selMask.operand(), src0, src1, selMode, foothill::extent(count));
}

template <class T, class U>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, foothill::Local<T> src0,
                            foothill::Scalar<T> src1, SELMODE selMode, uint32_t count) {
  foothill::select(dst, selMask.operand(), src0, src1, selMode, foothill::extent(count));
}

// Here isSetMask is reserved: these two always set the mask.
template <class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, foothill::Local<T> src0,
                            foothill::Local<T> src1, SELMODE selMode, Mask mask, uint8_t repeatTime,
                            const BinaryRepeatParams& repeatParams) {
  foothill::select(dst, selMask.operand(), src0, src1, selMode,
                   foothill::extent<T, true>(mask, repeatTime, repeatParams));
}

template <class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, foothill::Local<T> src0,
                            foothill::Scalar<T> src1, SELMODE selMode, Mask mask, uint8_t repeatTime,
                            const BinaryRepeatParams& repeatParams) {
  foothill::select(dst, selMask.operand(), src0, src1, selMode,
                   foothill::extent<T, true>(mask, repeatTime, repeatParams));
}
#endif

// These two take what SetVectorMask and SetCmpMask have set.
template <class T, SELMODE selMode>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<T> src0, foothill::Local<T> src1,
                            uint8_t repeatTime, const BinaryRepeatParams& repeatParams) {
  foothill::select(dst, {}, src0, src1, selMode, foothill::extent<T, false>(MASK_PLACEHOLDER, repeatTime, repeatParams),
                   false);
}

template <class T, class U>
FOOTHILL_INLINE void Select(foothill::Local<T> dst, foothill::Local<U> selMask, foothill::Local<T> src0,
                            uint8_t repeatTime, const BinaryRepeatParams& repeatParams) {
  foothill::select(dst, selMask.operand(), src0, foothill::Scalar<T>{}, SELMODE::VSEL_TENSOR_SCALAR_MODE,
                   foothill::extent<T, false>(MASK_PLACEHOLDER, repeatTime, repeatParams), false);
}

}  // namespace AscendC
