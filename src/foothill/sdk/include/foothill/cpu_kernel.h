// What bisheng puts before a source for the AI CPUs. sdk/image/cpu_support.cpp is its runtime.
#pragma once

#include "foothill/prelude.h"

namespace foothill {

// How to call a kernel with a block of arguments. A library's entries form a list when it is loaded.
struct CpuEntry {
  using Enter = uint32_t (*)(const char* block);
  CpuEntry(const void* kernel, Enter enter);

  const void* kernel;
  Enter enter;
  const CpuEntry* next;
};

template <class Result, class... Parameters, size_t... index>
uint32_t call_on_cpu(Result (*kernel)(Parameters...), const char* block, std::index_sequence<index...>) {
  static_assert(!std::is_void_v<Result>, "an AI CPU kernel must return a status, such as a uint32_t");
  return kernel(*reinterpret_cast<const Parameters*>(block + layout<void(Parameters...)>.parameters[index].offset)...);
}

template <class Result, class... Parameters>
constexpr auto indices_of(Result (*)(Parameters...)) {
  return std::index_sequence_for<Parameters...>();
}

template <auto kernel>
uint32_t enter_on_cpu(const char* block) {
  return call_on_cpu(kernel, block, indices_of(kernel));
}

// A kernel's body begins by naming this.
template <auto kernel>
inline const CpuEntry cpu_entry(reinterpret_cast<const void*>(kernel), enter_on_cpu<kernel>);

}  // namespace foothill
