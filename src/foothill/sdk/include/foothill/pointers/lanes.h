// The vector instructions that work lane by lane. Each has a form with repeats and strides, and most one with a count.
#pragma once

#include "foothill/abi/lanes.h"
#include "foothill/pointers/control.h"
#include "foothill/scale_word.h"

namespace foothill::pointers {

inline constexpr abi::Mask kMaskRegister{abi::Mask::Form::kRegister, {}};

FOOTHILL_INLINE abi::Extent repeated(uint8_t repeat, abi::Strides dst, abi::Strides src0 = {}, abi::Strides src1 = {}) {
  return {kMaskRegister, repeat, {dst, src0, src1}};
}

// A count form runs between these two. As on a card, the count then stays in the mask register, as if it were bits.
FOOTHILL_INLINE void begin_count(Name name, uint32_t count) {
  issue(name, abi::RequireRange{"count", count, 0, 1 << 20});
  set_mask_mode<true>(name), set_mask(name, 0, count);
}
FOOTHILL_INLINE void end_count(Name name) { set_mask_mode<false>(name); }

// The repeat stride at which lanes of `T` adjoin, in an instruction that also has lanes of `Other`.
template <class T, class Other>
inline constexpr uint8_t kPacked = kBits<T> < kBits<Other> ? 8 * kBits<T> / kBits<Other> : 8;

template <uint32_t kOperation, class T, class U = T, uint8_t kMode = 0>
FOOTHILL_INLINE void convert(Name name, Exactly<T>* dst, const Exactly<U>* src, uint8_t repeat, uint16_t dst_block,
                             uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat) {
  issue(name, abi::Lanewise{kOperation,
                            type_of<T>,
                            type_of<U>,
                            kMode,
                            {in_ub(name, dst, 0), in_ub(name, src, 1)},
                            0,
                            repeated(repeat, {dst_block, dst_repeat}, {src_block, src_repeat})});
}

template <uint32_t kOperation, class T, class U = T, uint8_t kMode = 0>
FOOTHILL_INLINE void convert(Name name, Exactly<T>* dst, const Exactly<U>* src, uint32_t count) {
  begin_count(name, count);
  convert<kOperation, T, U, kMode>(name, dst, src, 1, 1, 1, kPacked<T, U>, kPacked<U, T>);
  end_count(name);
}

template <uint32_t kOperation, class T, class... Rest>
FOOTHILL_INLINE void unary(Name name, T* dst, const T* src, Rest... rest) {
  convert<kOperation, T>(name, dst, src, rest...);
}

// `kNarrowing` is the operation to use if the two types differ.
template <uint32_t kOperation, uint32_t kNarrowing = kOperation, class T, class U>
FOOTHILL_INLINE void binary(Name name, T* dst, const U* src0, const U* src1, uint8_t repeat, uint8_t dst_block,
                            uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat,
                            uint8_t src1_repeat) {
  issue(name,
        abi::Lanewise{std::is_same_v<T, U> ? kOperation : kNarrowing,
                      type_of<T>,
                      type_of<U>,
                      0,
                      {in_ub(name, dst, 0), in_ub(name, src0, 1), in_ub(name, src1, 2)},
                      0,
                      repeated(repeat, {dst_block, dst_repeat}, {src0_block, src0_repeat}, {src1_block, src1_repeat})});
}

template <uint32_t kOperation, uint32_t kNarrowing = kOperation, class T, class U>
FOOTHILL_INLINE void binary(Name name, T* dst, const U* src0, const U* src1, uint32_t count) {
  begin_count(name, count);
  binary<kOperation, kNarrowing>(name, dst, src0, src1, 1, 1, 1, 1, kPacked<T, U>, kPacked<U, T>, kPacked<U, T>);
  end_count(name);
}

template <uint32_t kOperation, bool kRounds = false, class T, class U>
FOOTHILL_INLINE void scalar(Name name, T* dst, const U* src, Exactly<U> value, uint8_t repeat, uint16_t dst_block,
                            uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat, bool rounds = kRounds) {
  issue(name, abi::Lanewise{kOperation,
                            type_of<T>,
                            type_of<U>,
                            rounds && std::is_signed_v<T>,
                            {in_ub(name, dst, 0), in_ub(name, src, 1)},
                            bits_of(value),
                            repeated(repeat, {dst_block, dst_repeat}, {src_block, src_repeat})});
}

template <uint32_t kOperation, bool kRounds = false, class T, class U>
FOOTHILL_INLINE void scalar(Name name, T* dst, const U* src, Exactly<U> value, uint32_t count) {
  begin_count(name, count);
  scalar<kOperation, kRounds>(name, dst, src, value, 1, 1, 1, kPacked<T, U>, kPacked<U, T>);
  end_count(name);
}

// As in the vendor's library, the value is negated as a float, which rounds an int32_t to 24 bits.
template <uint32_t kAdds, class T, class... Rest>
FOOTHILL_INLINE void subtract_scalar(Name name, T* dst, const T* src, Exactly<T> value, Rest... rest) {
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  scalar<kAdds>(name, dst, src, static_cast<T>(static_cast<Wide>(0 - static_cast<float>(value))), rest...);
}

template <bool kPerLane, bool kUpperHalf, class T>
FOOTHILL_INLINE void quantize(Name name, T* dst, const int16_t* src, uint8_t repeat, uint16_t dst_block,
                              uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat) {
  issue(name, abi::Quantize{type_of<T>, type_of<int16_t>, kPerLane, kUpperHalf, in_ub(name, dst, 0),
                            in_ub(name, src, 1), repeated(repeat, {dst_block, dst_repeat}, {src_block, src_repeat})});
}

template <bool kPerLane, bool kUpperHalf, class T>
FOOTHILL_INLINE void quantize(Name name, T* dst, const int16_t* src, uint32_t count) {
  begin_count(name, count);
  quantize<kPerLane, kUpperHalf>(name, dst, src, 1, 1, 1, 8, 8);
  end_count(name);
}

FOOTHILL_INLINE void set_scale(Name name, half scale) { issue(name, abi::SetScale{bits_of(scale)}); }

FOOTHILL_INLINE void set_scale(Name name, float scale, int16_t offset, bool sign_mode) {
  issue(name, abi::SetScale{scale_word(scale, offset, sign_mode)});
}

FOOTHILL_INLINE void set_scale(Name name, uint64_t* tmp, const float* scales, const int16_t* offsets,
                               const bool* sign_modes) {
  abi::Operand table = in_ub(name, tmp, 0);
  for (int lane = 0; lane < 16; ++lane) tmp[lane] = scale_word(scales[lane], offsets[lane], sign_modes[lane]);
  issue(name, abi::SetScale{table.address / 32});
}

// `kMode` is a CMPMODE. Into memory, the results adjoin whatever the strides of `dst` say.
template <uint8_t kMode, class T>
FOOTHILL_INLINE void compare(Name name, uint8_t* dst, const T* src0, const T* src1, uint8_t repeat, uint8_t,
                             uint8_t src0_block, uint8_t src1_block, uint8_t, uint8_t src0_repeat,
                             uint8_t src1_repeat) {
  issue(name, abi::Compare{type_of<T>,
                           kMode,
                           false,
                           false,
                           {in_ub(name, dst, 0), in_ub(name, src0, 1), in_ub(name, src1, 2)},
                           0,
                           repeated(repeat, {}, {src0_block, src0_repeat}, {src1_block, src1_repeat})});
}

template <uint8_t kMode, class T>
FOOTHILL_INLINE void compare(Name name, const T* src0, const T* src1, uint8_t, uint8_t, uint8_t src0_block,
                             uint8_t src1_block, uint8_t, uint8_t, uint8_t) {
  issue(name, abi::Compare{type_of<T>,
                           kMode,
                           false,
                           true,
                           {{}, in_ub(name, src0, 0), in_ub(name, src1, 1)},
                           0,
                           repeated(1, {}, {src0_block, 8}, {src1_block, 8})});
}

template <uint8_t kMode, class T>
FOOTHILL_INLINE void compare_scalar(Name name, uint8_t* dst, const T* src, Exactly<T> value, uint8_t repeat, uint16_t,
                                    uint16_t src_block, uint16_t, uint16_t src_repeat) {
  issue(name, abi::Compare{type_of<T>,
                           kMode,
                           true,
                           false,
                           {in_ub(name, dst, 0), in_ub(name, src, 1)},
                           bits_of(value),
                           repeated(repeat, {}, {src_block, src_repeat})});
}

template <bool kStores>
FOOTHILL_INLINE void move_compare_mask(Name name, const void* bits) {
  issue(name, abi::MoveCompareMask{in_ub(name, bits, 0), kStores});
}

// `mode` is a SELMODE. In mode 1, `src1` has the bits, and the register has the scalar.
template <class T>
FOOTHILL_INLINE void select(Name name, T* dst, const T* src0, const void* src1, uint8_t repeat, uint8_t dst_block,
                            uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat,
                            uint8_t src1_repeat, uint8_t mode = 0) {
  abi::Operand second = in_ub(name, src1, 2);
  issue(name,
        abi::Select{type_of<T>,
                    mode,
                    mode == 1,
                    false,
                    {in_ub(name, dst, 0), in_ub(name, src0, 1), second},
                    second,
                    0,
                    repeated(repeat, {dst_block, dst_repeat}, {src0_block, src0_repeat}, {src1_block, src1_repeat})});
}

template <class T>
FOOTHILL_INLINE void select(Name name, T* dst, const T* src0, const T* src1, uint32_t count) {
  begin_count(name, count);
  select(name, dst, src0, src1, 1, 1, 1, 1, 8, 8, 8);
  end_count(name);
}

template <class T>
FOOTHILL_INLINE void duplicate(Name name, T* dst, Exactly<T> value, uint8_t repeat, uint16_t dst_block,
                               uint16_t dst_repeat) {
  issue(name,
        abi::Duplicate{type_of<T>, in_ub(name, dst, 0), bits_of(value), repeated(repeat, {dst_block, dst_repeat})});
}

template <class T>
FOOTHILL_INLINE void duplicate(Name name, T* dst, Exactly<T> value, uint32_t count) {
  begin_count(name, count);
  duplicate(name, dst, value, 1, 1, 8);
  end_count(name);
}

// The intrinsic also takes the strides of a source that it does not have.
template <class T>
FOOTHILL_INLINE void duplicate(Name name, T* dst, Exactly<T> value, uint8_t repeat, uint16_t dst_block, uint16_t,
                               uint16_t dst_repeat, uint16_t) {
  duplicate(name, dst, value, repeat, dst_block, dst_repeat);
}

template <class T>
FOOTHILL_INLINE void copy_lanes(Name name, T* dst, const T* src, uint8_t repeat, uint16_t dst_block, uint16_t src_block,
                                uint16_t dst_repeat, uint16_t src_repeat) {
  issue(name, abi::CopyLanes{type_of<T>,
                             {in_ub(name, dst, 0), in_ub(name, src, 1)},
                             repeated(repeat, {dst_block, dst_repeat}, {src_block, src_repeat})});
}

template <class T>
FOOTHILL_INLINE void copy_lanes(Name name, T* dst, const T* src, uint32_t count) {
  begin_count(name, count);
  copy_lanes(name, dst, src, 1, 1, 1, 8, 8);
  end_count(name);
}

}  // namespace foothill::pointers
