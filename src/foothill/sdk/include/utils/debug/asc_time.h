// Time stamps, and the marks for a profiler, which change no result.
#pragma once

#include "foothill/print.h"

FOOTHILL_INLINE void asc_time_stamp([[maybe_unused]] uint32_t desc_id) {
#ifdef ASCENDC_TIME_STAMP_ON
  foothill::issue("", foothill::abi::PrintTimeStamp{desc_id});
#endif
}

FOOTHILL_INLINE void asc_prof_start() {}
FOOTHILL_INLINE void asc_prof_stop() {}
