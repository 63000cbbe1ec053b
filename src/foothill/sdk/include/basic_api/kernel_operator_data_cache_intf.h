// The cache between the scalar unit and GM, and the ways around it.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/cores.h"

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

FOOTHILL_INLINE void dcci(const volatile void* address, uint64_t entire, uint64_t destination = CACHELINE_OUT) {
  if (destination == CACHELINE_UB) return;  // on this chip, the scalar unit reaches UB without the cache
  foothill::issue("DataCacheCleanAndInvalid",
                  foothill::abi::CleanCache{reinterpret_cast<uint64_t>(address), entire != 0});
}

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <class T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
FOOTHILL_INLINE void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst) {
  dcci(dst.GetPhyAddr(), static_cast<uint64_t>(entireType), static_cast<uint64_t>(dcciDst));
}

template <class T, CacheLine entireType, DcciDst dcciDst>
FOOTHILL_INLINE void DataCacheCleanAndInvalid(const LocalTensor<T>& dst) {
  dcci(reinterpret_cast<const void*>(dst.GetPhyAddr()), static_cast<uint64_t>(entireType),
       static_cast<uint64_t>(dcciDst));
}

// A hint, which changes no value.
template <class T>
FOOTHILL_INLINE void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}

// The engine takes a volatile access as one that bypasses the cache.
template <class T>
FOOTHILL_INLINE T ReadGmByPassDCache(T* addr) {
  static_assert(std::is_integral_v<T>, "ReadGmByPassDCache takes integers only");
  return *static_cast<volatile T*>(addr);
}

template <class T>
FOOTHILL_INLINE void WriteGmByPassDCache(T* addr, T value) {
  static_assert(std::is_integral_v<T>, "WriteGmByPassDCache takes integers only");
  *static_cast<volatile T*>(addr) = value;
}

template <MemDsbT arg0>
FOOTHILL_INLINE void DataSyncBarrier() {
  foothill::issue("DataSyncBarrier", foothill::abi::DataBarrier{});
}

}  // namespace AscendC
