// What the host's tiling and size functions are made of.
#pragma once

#include "adv_api/utils/types.h"
#include "foothill/tiling_call.h"
#include "foothill/values.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace foothill {

template <class T>
abi::Value value_of(const std::vector<T>& items) {
  return value_of(items.data(), items.size());
}

// A refusal is a finding, and leaves the results as they were.
template <uint32_t count>
void call_card(const char* name, const char* layout, const abi::Value (&values)[count]) {
  foothillCallTiling(name, layout, values, count);
}

}  // namespace foothill
