// The transposition of a small matrix whose sides are powers of two.
#pragma once

namespace foothill::engine::cube {

// Each perfect shuffle rotates the bits of an element's index, and compiles to vector code.
template <class T, int kRows, int kColumns>
static void transpose(T* __restrict to, const T* __restrict from) {
  constexpr int kHalf = kRows * kColumns / 2;
  T between[2 * kHalf];
  T* shuffled = kRows == 2 ? to : between;
  for (int index = 0; index < kHalf; ++index) {
    shuffled[2 * index] = from[index], shuffled[2 * index + 1] = from[kHalf + index];
  }
  if constexpr (kRows > 2) transpose<T, kRows / 2, kColumns * 2>(to, between);
}

}  // namespace foothill::engine::cube
