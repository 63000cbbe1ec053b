// printf in a kernel. The engine gets each argument with its type, and formats it.
#pragma once

#include <cstdio>
#include <type_traits>

#include "foothill/abi/library.h"
#include "foothill/builtins.h"

namespace foothill {

// A source may turn printing off after this header was forced in, so asc_printf.h looks at the macro again.
template <class...>
inline constexpr bool kPrints =
#if defined(ASCENDC_DUMP) && !ASCENDC_DUMP
    false;
#else
    true;
#endif

template <class T>
FOOTHILL_INLINE abi::Printed printed(const T& value) {
  using Kind = abi::Printed::Kind;
  if constexpr (std::is_pointer_v<std::decay_t<T>>) {
    return {Kind::kPointer, reinterpret_cast<uint64_t>(+value)};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {std::is_unsigned_v<T> ? Kind::kUnsigned : Kind::kSigned, static_cast<uint64_t>(value)};
  } else if constexpr (std::is_convertible_v<T, double>) {
    union {
      double real;
      uint64_t bits;
    } both{static_cast<double>(value)};
    return {Kind::kReal, both.bits};
  } else {
    return {Kind::kPointer, 0};  // host code, which this pass compiles and drops
  }
}

// In a device pass, the driver turns each printf into this.
template <class... Arguments>
FOOTHILL_INLINE int print(const char* format, Arguments... arguments) {
  if constexpr (kPrints<void, Arguments...>) {
    const abi::Printed values[] = {printed(arguments)..., {}};
#ifdef ASCENDC_CPU_DEBUG
    engine.print(format, values, sizeof...(arguments));
#else
    issue("printf", abi::Print{format, values, sizeof...(arguments)});
#endif
  }
  return 0;
}

}  // namespace foothill

namespace AscendC {
using ::printf;
}

#define PRINTF printf
