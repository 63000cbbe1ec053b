// Lanes, bits, address spaces, and loads and stores with a cache hint.
#pragma once

#include "foothill/simt/conversions.h"
#include "simt_api/device_atomic_functions.h"
#include "simt_api/device_warp_functions.h"

FOOTHILL_INLINE int32_t laneid() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}
FOOTHILL_INLINE int32_t lanemask_eq() { return 1u << laneid(); }
FOOTHILL_INLINE int32_t lanemask_lt() { return (1u << laneid()) - 1; }
FOOTHILL_INLINE int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
FOOTHILL_INLINE int32_t lanemask_ge() { return ~lanemask_lt(); }
FOOTHILL_INLINE int32_t lanemask_gt() { return ~lanemask_le(); }

// Past the data cache, each call reads anew.
template <class T>
FOOTHILL_INLINE T asc_ldcg(const T* address) {
  asm volatile("" ::: "memory");
  return *address;
}
template <class T>
FOOTHILL_INLINE T asc_ldca(const T* address) {
  return *address;
}
template <class T>
FOOTHILL_INLINE void asc_stcg(T* address, std::common_type_t<T> val) {
  *address = val;
}
template <class T>
FOOTHILL_INLINE void asc_stwt(T* address, std::common_type_t<T> val) {
  *address = val;
}
FOOTHILL_INLINE void asc_dcci_single(void* dst) {
  foothill::issue("asc_dcci_single", foothill::abi::DropThreadCache{reinterpret_cast<uint64_t>(dst)});
}
FOOTHILL_INLINE void asc_dcci_entire(void*) { foothill::issue("asc_dcci_entire", foothill::abi::DropThreadCache{}); }
FOOTHILL_INLINE void asc_nop() {}

FOOTHILL_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
FOOTHILL_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
FOOTHILL_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
FOOTHILL_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
FOOTHILL_INLINE float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
FOOTHILL_INLINE float __fdividef(float x, float y) {
  auto flushed = [](float value) { return __builtin_fabsf(value) < 0x1p-126f ? value * 0 : value; };
  return flushed(flushed(x) / flushed(y));
}

FOOTHILL_INLINE int __mulhi(int x, int y) { return int64_t{x} * y >> 32; }
FOOTHILL_INLINE unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
FOOTHILL_INLINE long long __mul64hi(long long x, long long y) { return __int128_t{x} * y >> 64; }
FOOTHILL_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __uint128_t{x} * y >> 64;
}
FOOTHILL_INLINE long long __mul_i32toi64(int x, int y) { return int64_t{x} * y; }
FOOTHILL_INLINE unsigned long long __mul_i32toi64(unsigned x, unsigned y) { return uint64_t{x} * y; }
FOOTHILL_INLINE int __mul24(int x, int y) { return int64_t{int(unsigned(x) << 8) >> 8} * (int(unsigned(y) << 8) >> 8); }
FOOTHILL_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
FOOTHILL_INLINE int __hadd(int x, int y) { return (int64_t{x} + y) >> 1; }
FOOTHILL_INLINE int __rhadd(int x, int y) { return (int64_t{x} + y + 1) >> 1; }
FOOTHILL_INLINE unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t{x} + y) >> 1; }
FOOTHILL_INLINE unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t{x} + y + 1) >> 1; }
FOOTHILL_INLINE unsigned __sad(int x, int y, unsigned z) { return __builtin_labs(long{x} - y) + z; }
FOOTHILL_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) { return __builtin_labs(long{x} - y) + z; }

FOOTHILL_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned s) {
  auto byte = [&](int place) { return unsigned((uint64_t{y} << 32 | x) >> 8 * (s >> 4 * place & 7) & 0xff); };
  return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

#define FOOTHILL_BIT_FUNCTIONS(T)                                                                              \
  FOOTHILL_INLINE int __popc(unsigned T x) { return __builtin_popcountll(x); }                                 \
  FOOTHILL_INLINE int __ffs(T x) { return __builtin_ffsll(x); }                                                \
  FOOTHILL_INLINE int __clz(T x) { return 8 * sizeof x - (x == 0 ? 0 : 64 - __builtin_clzll((unsigned T)x)); } \
  FOOTHILL_INLINE unsigned T __brev(unsigned T x) {                                                            \
    unsigned T reversed = 0;                                                                                   \
    for (unsigned bit = 0; bit < 8 * sizeof x; ++bit) reversed = reversed << 1 | (x >> bit & 1);               \
    return reversed;                                                                                           \
  }
FOOTHILL_BIT_FUNCTIONS(int)
FOOTHILL_BIT_FUNCTIONS(long)
FOOTHILL_BIT_FUNCTIONS(long long)
#undef FOOTHILL_BIT_FUNCTIONS
