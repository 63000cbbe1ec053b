#pragma once

#include "foothill/print.h"

#if defined(ASCENDC_DUMP) && !ASCENDC_DUMP
template <class... Arguments>
inline constexpr bool foothill::kPrints<void, Arguments...> = false;
#endif
