// What aclrtc puts after a source for each of its name expressions. toolchain/run_time.py is the other half.
#pragma once

#include "foothill/prelude.h"

namespace foothill {

template <auto kernel>
struct Named {
  static constexpr const char* kSignature = signature<std::remove_pointer_t<decltype(kernel)>, kernel>();

  constexpr Named(const char* number) {
    for (int at = 0; number[at]; ++at) label[at] = number[at];
    for (int at = 0; kSignature[at]; ++at) text[at] = kSignature[at];
  }

  char label[32] = {};
  char text[__builtin_strlen(kSignature) + 1] = {};
};

}  // namespace foothill

// Taking the kernel's address instantiates it.
#define FOOTHILL_NAMED(number, ...)                                                                                   \
  __attribute__((used)) static constexpr auto foothill_kernel_##number = __VA_ARGS__;                                 \
  __attribute__((used, retain)) static constexpr ::foothill::Named<foothill_kernel_##number> foothill_named_##number{ \
      "FOOTHILL NAMED " #number};
