// What the scalar unit does with bits. A search gives -1 if it finds none.
#pragma once

#include <cstdint>

// The compiler's own names. As templates, they give way to a user's functions.
template <class = void>
constexpr int64_t clz(uint64_t value) {
  return value == 0 ? 64 : __builtin_clzll(value);
}
template <class = void>
constexpr int64_t bcnt1(uint64_t value) {
  return __builtin_popcountll(value);
}

constexpr int64_t asc_clz(uint64_t value_in) { return value_in == 0 ? 64 : __builtin_clzll(value_in); }
constexpr int64_t asc_ffs(uint64_t value) { return __builtin_ffsll(value) - 1; }
constexpr int64_t asc_ffz(uint64_t value) { return asc_ffs(~value); }
constexpr int64_t asc_popc(uint64_t value) { return __builtin_popcountll(value); }
constexpr int64_t asc_zero_bits_cnt(uint64_t value) { return asc_popc(~value); }
constexpr int64_t asc_sflbits(int64_t value) { return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value); }

// A guess: only the low six bits of `idx` count.
constexpr uint64_t asc_set_nthbit(uint64_t bits, int64_t idx) { return bits | uint64_t{1} << (idx & 63); }
constexpr uint64_t asc_clear_nthbit(uint64_t bits, int64_t idx) { return bits & ~asc_set_nthbit(0, idx); }
