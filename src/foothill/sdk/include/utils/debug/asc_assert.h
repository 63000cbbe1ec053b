// assert with a message, and the vendor's own checks, which only its CPU mode turns on.
#pragma once

#include <cassert>

#include "utils/debug/asc_printf.h"

namespace foothill {

template <class... Arguments>
FOOTHILL_INLINE void fail_assertion(const char* condition, const char* file, uint32_t line, const char* function,
                                    [[maybe_unused]] const char* format = nullptr,
                                    [[maybe_unused]] Arguments... arguments) {
#if defined(__NPU_ARCH__)
  const abi::Printed values[] = {printed(arguments)..., {}};
  issue("", abi::FailAssertion{condition, file, line, format, values, sizeof...(arguments)});
#elif !defined(NDEBUG)
  __assert_fail(condition, file, line, function);
#endif
}

}  // namespace foothill

#undef assert
#if defined(NDEBUG) || (defined(ASCENDC_DUMP) && !ASCENDC_DUMP)
#define ascendc_assert(...) void(0)
#else
#define ascendc_assert(condition, ...) \
  (static_cast<bool>(condition)        \
       ? void(0)                       \
       : ::foothill::fail_assertion(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__, ##__VA_ARGS__))
#endif
#define assert ascendc_assert

#ifdef ASCENDC_CPU_DEBUG
#define KERNEL_LOG(level, format, ...) \
  printf("[%s][%s:%d] " format "\n", &#level[sizeof "KERNEL"], __FILE__, __LINE__, ##__VA_ARGS__)
#define ASSERT(condition) ascendc_assert(condition)
#define ASCENDC_ASSERT(condition, ...)                                               \
  do {                                                                               \
    if (condition) break;                                                            \
    __VA_ARGS__;                                                                     \
    ::foothill::fail_assertion(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__); \
  } while (false)
#else
#define KERNEL_LOG(...)
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#endif
