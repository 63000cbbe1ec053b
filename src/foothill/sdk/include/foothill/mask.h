// The registers that all vector instructions obey: the mask, and the saturation modes.
#pragma once

#include "basic_api/kernel_type.h"
#include "foothill/abi/mask.h"
#include "foothill/builtins.h"

namespace foothill {

FOOTHILL_INLINE abi::Mask count_mask(int64_t count) {
  return {abi::Mask::Form::kCount, {static_cast<uint64_t>(count), 0}};
}

FOOTHILL_INLINE abi::Mask register_mask() { return {abi::Mask::Form::kRegister, {}}; }

// These two take a call's `mask` and its isSetMask. `T` is its widest type.
template <class T, bool kSetsMask = true>
FOOTHILL_INLINE abi::Mask mask_of(uint64_t leading_lanes) {
  return kSetsMask ? abi::Mask{abi::Mask::Form::kLeadingLanes, {leading_lanes, 0}} : register_mask();
}

// With 64 lanes or fewer, callers may pass a single word.
template <class T, bool kSetsMask = true, class Word>
FOOTHILL_INLINE abi::Mask mask_of(const Word* bits) {
  if (!kSetsMask) return register_mask();
  return {abi::Mask::Form::kLaneBits, {bits[0], sizeof(AscendC::PrimT<T>) < 4 ? bits[1] : 0}};
}

}  // namespace foothill

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0};

enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };

FOOTHILL_INLINE void SetMaskCount() { foothill::issue("SetMaskCount", foothill::abi::SetMaskMode{true}); }
FOOTHILL_INLINE void SetMaskNorm() { foothill::issue("SetMaskNorm", foothill::abi::SetMaskMode{false}); }

template <class T, MaskMode mode = MaskMode::NORMAL>
FOOTHILL_INLINE void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
  foothill::issue("SetVectorMask", foothill::abi::SetMask{{foothill::abi::Mask::Form::kLaneBits, {maskLow, maskHigh}}});
}

// `mode` says how to encode `len`, and does not switch the register's mode.
template <class T, MaskMode mode = MaskMode::NORMAL>
FOOTHILL_INLINE void SetVectorMask(int32_t len) {
  if constexpr (mode == MaskMode::COUNTER) {
    SetVectorMask<T>(0, len);
  } else {
    foothill::issue("SetVectorMask", foothill::abi::SetMask{foothill::mask_of<T>(len)});
  }
}

FOOTHILL_INLINE void ResetMask() { SetVectorMask<half>(~uint64_t{0}, ~uint64_t{0}); }

}  // namespace AscendC

namespace foothill {

template <AscendC::SaturationMode kMode>
constexpr uint8_t control_bit() {
  using Mode = AscendC::SaturationMode;
  static_assert(kMode != Mode::FLOAT8 || FOOTHILL_3510, "this chip has no 8-bit floating-point types");
  static_assert(kMode != Mode::FLOAT8 || !FOOTHILL_3510, "unsupported: Foothill lacks SaturationMode::FLOAT8");
  return kMode == Mode::FLOAT ? abi::ControlBit::kKeepsInfinities
         : kMode == Mode::INT ? abi::ControlBit::kSaturatesIntegers
                              : abi::ControlBit::kWrapsCasts;
}

template <int kFirst, int kLast>
constexpr void check_control_bits() {
#if FOOTHILL_3510
  constexpr bool kOffered =
      kFirst == 45 || kFirst == 48 || kFirst == 50 || kFirst == 53 || kFirst == 59 || kFirst == 60;
  static_assert(kFirst == kLast && kOffered, "unsupported: Foothill has only bits 45, 48, 50, 53, 59 and 60 of CTRL");
#else
  static_assert(kFirst == 48 && kLast == 48, "this chip offers bit 48 only");
#endif
}

}  // namespace foothill

namespace AscendC {

template <SaturationMode mode>
FOOTHILL_INLINE void SetSaturationFlag(bool enableSat) {
  bool value = enableSat == (mode == SaturationMode::INT);
  foothill::issue("SetSaturationFlag", foothill::abi::ControlBit{foothill::control_bit<mode>(), true, value});
}

template <SaturationMode mode>
FOOTHILL_INLINE bool GetSaturationFlag() {
  foothill::abi::ControlBit read{foothill::control_bit<mode>(), false, false};
  return foothill::issue("GetSaturationFlag", read).value == (mode == SaturationMode::INT);
}

template <int8_t startBit, int8_t endBit>
FOOTHILL_INLINE void SetCtrlSpr(int64_t value) {
  foothill::check_control_bits<startBit, endBit>();
  foothill::issue("SetCtrlSpr", foothill::abi::ControlBit{startBit, true, (value & 1) != 0});
}

template <int8_t startBit, int8_t endBit>
FOOTHILL_INLINE int64_t GetCtrlSpr() {
  foothill::check_control_bits<startBit, endBit>();
  return foothill::issue("GetCtrlSpr", foothill::abi::ControlBit{startBit, false, false}).value;
}

}  // namespace AscendC
