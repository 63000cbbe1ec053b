// What an AI CPU kernel has beyond C++ and its library.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

namespace foothill {
[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);
}

#undef assert
#define assert(condition) ((condition) ? (void)0 : ::foothill::fail_assertion(#condition, __FILE__, __LINE__))

namespace AscendC {

void printf(const char* fmt, ...);

inline void DataStoreBarrier() { __sync_synchronize(); }

}  // namespace AscendC
