// Code for one kind of core, and hints that change only a card's speed or its profile.
#pragma once

#include "basic_api/kernel_common.h"

namespace AscendC {

enum class EngineType : int32_t { AIC = 1, AIV };

template <EngineType engine, auto funPtr, class... Args>
FOOTHILL_INLINE void Async([[maybe_unused]] Args... args) {
  if constexpr (static_cast<int32_t>(engine) == g_coreType) funPtr(args...);
}

FOOTHILL_INLINE void ICachePreLoad(int64_t) {}
FOOTHILL_INLINE int64_t GetICachePreloadStatus() { return 0; }  // it is done

FOOTHILL_INLINE void MetricsProfStart() {}
FOOTHILL_INLINE void MetricsProfStop() {}

}  // namespace AscendC
