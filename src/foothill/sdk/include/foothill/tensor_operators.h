// `dst = src0 + src1` and its kin, on whole tensors. An operator only notes its sources; the assignment computes.
#pragma once

#include "basic_api/kernel_operator_vec_cmpsel_intf.h"
#include "foothill/vector_instructions.h"

namespace foothill {

template <class T, char kSymbol>
struct Combination {
  FOOTHILL_INLINE void operator()(Local<T> dst) const {
    uint32_t count = dst.GetSize(), halves = count * sizeof(Scalar<T>) / 2;
    if constexpr (kSymbol == '+') AscendC::Add(dst, src0, src1, count);
    if constexpr (kSymbol == '-') AscendC::Sub(dst, src0, src1, count);
    if constexpr (kSymbol == '*') AscendC::Mul(dst, src0, src1, count);
    if constexpr (kSymbol == '/') AscendC::Div(dst, src0, src1, count);
    if constexpr (kSymbol == '&') AscendC::And(dst, src0, src1, halves);
    if constexpr (kSymbol == '|') AscendC::Or(dst, src0, src1, halves);
  }

  AscendC::LocalTensor<T> src0, src1;
};

template <class T, AscendC::CMPMODE kMode>
struct Comparison {
  template <class U>
  FOOTHILL_INLINE void operator()(Local<U> dst) const {
    AscendC::Compare(dst, src0, src1, kMode, src0.GetSize());
  }

  AscendC::LocalTensor<T> src0, src1;
};

}  // namespace foothill

namespace AscendC {

template <class T>
FOOTHILL_INLINE auto operator+(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Combination<T, '+'>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator-(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Combination<T, '-'>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator*(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Combination<T, '*'>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator/(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Combination<T, '/'>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator&(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Combination<T, '&'>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator|(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Combination<T, '|'>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator<(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Comparison<T, CMPMODE::LT>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator>(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Comparison<T, CMPMODE::GT>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator==(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Comparison<T, CMPMODE::EQ>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator<=(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Comparison<T, CMPMODE::LE>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator>=(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Comparison<T, CMPMODE::GE>>{{src0, src1}};
}

template <class T>
FOOTHILL_INLINE auto operator!=(foothill::Local<T> src0, foothill::Local<T> src1) {
  return foothill::Deferred<foothill::Comparison<T, CMPMODE::NE>>{{src0, src1}};
}

}  // namespace AscendC
