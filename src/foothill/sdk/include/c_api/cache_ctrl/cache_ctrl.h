// The scalar unit's caches.
#pragma once

#include "foothill/pointers/control.h"

FOOTHILL_INLINE void asc_dcci_single(const volatile void* dst) {
  foothill::pointers::clean_line("asc_dcci_single", dst);
}
FOOTHILL_INLINE void asc_dcci_entire_all() { foothill::pointers::clean_cache("asc_dcci_entire_all"); }
FOOTHILL_INLINE void asc_dcci_entire_out() { foothill::pointers::clean_cache("asc_dcci_entire_out"); }
FOOTHILL_INLINE void asc_dcci_entire_atomic() { foothill::pointers::clean_cache("asc_dcci_entire_atomic"); }

// UB is cached only under bit 49 of the control register, which the engine refuses.
FOOTHILL_INLINE void asc_ub_dcci_single(const volatile void*) {}
FOOTHILL_INLINE void asc_dcci_entire_ub() {}

// Hints, which change no value. A preload is never still busy.
FOOTHILL_INLINE void asc_datacache_preload(const uint64_t*, int64_t) {}
FOOTHILL_INLINE void asc_icache_preload(const void*, int64_t) {}
FOOTHILL_INLINE int64_t asc_get_icache_preload_status() { return 0; }
