// What a kernel says about its tiling keys and structs. The driver reads the marks that these leave.
#pragma once

#include "basic_api/kernel_common.h"

#define KERNEL_TASK_TYPE(key, type) __foothill_keyed_task_type__(key, type)
#define TILING_KEY_LIST(...) ::foothill::tiling_key_is_among __foothill_tiling_key__(__VA_ARGS__)

#define REGISTER_TILING_DEFAULT(type) __foothill_default_tiling__(type)
// These two tell an operator's host side how large its tiling is. A kernel still names the struct when it reads it.
#define REGISTER_TILING_FOR_TILINGKEY(expression, ...) static_assert(sizeof(__VA_ARGS__) != 0)
#define REGISTER_NONE_TILING

namespace foothill {

template <class... Keys>
FOOTHILL_INLINE bool tiling_key_is_among(Keys... keys) {
  return ((TILING_KEY_VAR == static_cast<uint64_t>(keys)) || ...);
}

}  // namespace foothill

#if __has_builtin(__builtin_bit_cast)
// For a tiling that is compiled into the kernel as its bytes.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct {
    uint8_t at[sizeof(T)];
  } copy{};
  for (size_t index = 0; index < sizeof(T); ++index) copy.at[index] = bytes[index];
  return __builtin_bit_cast(T, copy);
}
#endif
