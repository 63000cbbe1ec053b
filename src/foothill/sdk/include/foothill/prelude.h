// What bisheng puts before each source file: the language's marks, and the two halves of a launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "foothill/abi.h"

// These stay in the text, for the driver to find after preprocessing.
#define __global__ __global__
#define __vector__ __vector__
#define __cube__ __cube__
#define __mix__ __mix__
#define __gm__ __foothill_gm__
#define __schedmode__ __schedmode__

#define __aicore__
#define __host__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__

extern "C" int foothillLaunch(const void* binary, const char* signature, uint32_t numBlocks, void* stream,
                              const void* arguments, size_t size);

// This file's kernel binary. The driver appends it to the host's assembly.
extern "C" __attribute__((visibility("hidden"))) const char foothill_binary[];

namespace foothill {
struct Initial {
  const volatile void* value;
  uint64_t size;
};
}  // namespace foothill

// Of this file's device variables: their first values, and where they are. toolchain/variables.py appends both.
extern "C" const foothill::Initial foothill_initials[];
extern "C" __attribute__((visibility("hidden"))) uint64_t foothill_variables[];

namespace foothill {

// `k<<<n, m, s>>>(a)` becomes `(Launch(n, m, s), k(a), Launch::status())`.
struct __attribute__((visibility("default"))) Launch {
  template <class Unused = int>
  Launch(uint32_t blocks, Unused = 0, void* stream = nullptr) : blocks(blocks), stream(stream), outer(current) {
    current = this;
  }
  ~Launch() { current = outer; }
  static int status() { return current->result; }

  static inline thread_local Launch* current = nullptr;
  uint32_t blocks;
  void* stream;
  Launch* outer;
  int result = 0;
};

template <class Function, Function* kernel>
constexpr const char* signature() {
  return __PRETTY_FUNCTION__;
}

// Arguments travel in one block, laid out like the fields of a struct, but never aligned to less than 4 bytes.
template <class Function>
struct Layout;

template <class... Parameters>
struct Layout<void(Parameters...)> {
  static constexpr uint32_t kCount = sizeof...(Parameters);

  constexpr Layout() {
    uint32_t index = 0;
    ((size = ((size - 1) | (alignof(Parameters) - 1) | 3) + 1, parameters[index++] = {size, sizeof(Parameters)},
      size += sizeof(Parameters)),
     ...);
  }

  abi::Parameter parameters[kCount + 1] = {};
  uint32_t size = 0;
};

template <class Function>
inline constexpr Layout<Function> layout;

// Ties the host's address of a kernel or a variable to its name in the binary. The driver lists these in a note.
template <class Function>
struct Symbol {
  Function* kernel;
  const char* binary;
  const char* signature;
};

template <class Function, Function* kernel>
__attribute__((used)) static const Symbol<Function> symbol{kernel, foothill_binary, signature<Function, kernel>()};

// On the host, this is a kernel's whole body.
template <class Function, Function* kernel, class... Arguments>
void launch(const Arguments&... arguments) {
  (void)symbol<Function, kernel>;
  char block[layout<Function>.size + 1] = {};
  const abi::Parameter* parameter = layout<Function>.parameters;
  (__builtin_memcpy(block + parameter++->offset, (const void*)&arguments, sizeof(Arguments)), ...);
  Launch none(0), &pending = none.outer ? *none.outer : none;
  pending.result = foothillLaunch(foothill_binary, signature<Function, kernel>(), pending.blocks, pending.stream, block,
                                  layout<Function>.size);
}

// An aclrtlaunch_ function takes any pointer as void*, a number as it is, and anything else by its address.
template <class Parameter, class Given>
Parameter converted(Given given) {
  if constexpr (std::is_same_v<Given, const void*>) {
    return *static_cast<const Parameter*>(given);
  } else {
    return (Parameter)given;
  }
}

template <class Function, Function* kernel>
struct Launcher;

template <class... Parameters, void (*kernel)(Parameters...)>
struct Launcher<void(Parameters...), kernel> {
  template <class... Given>
  static uint32_t run(uint32_t blocks, void* stream, Given... given) {
    Launch pending(blocks, 0, stream);
    launch<void(Parameters...), kernel>(converted<Parameters>(given)...);
    return pending.result;
  }
};

template <class... Parameters, size_t... index>
void call_with(void (*kernel)(Parameters...), const char* block, std::index_sequence<index...>) {
  kernel(*reinterpret_cast<const Parameters*>(block + layout<void(Parameters...)>.parameters[index].offset)...);
}

template <class Function, Function* kernel>
void enter(const char* block) {
#ifdef FOOTHILL_VARIABLE_COUNT
  const auto* addresses = reinterpret_cast<const uint64_t*>(block + (layout<Function>.size + 7) / 8 * 8);
  for (int slot = 0; slot < FOOTHILL_VARIABLE_COUNT; ++slot) foothill_variables[slot] = addresses[slot];
  asm volatile("" ::: "memory");
#endif
  call_with(kernel, block, std::make_index_sequence<Layout<Function>::kCount>());
}

// What the engine needs of a kernel, and then what only the driver reads (toolchain/image.py).
struct Description {
  abi::Kernel kernel;
  uint32_t mixed, schedule_mode, tiling_key_count;
  const uint64_t* tiling_keys;
  const Initial* initials;
};

template <uint64_t... keys>
inline constexpr uint64_t tiling_keys[] = {keys..., 0};

template <class Function, Function* kernel, uint32_t cube_cores, uint32_t vector_cores, bool mixed, uint32_t mode,
          uint64_t... keys>
inline constexpr Description description{{signature<Function, kernel>(), enter<Function, kernel>, cube_cores,
                                          vector_cores, Layout<Function>::kCount, layout<Function>.parameters},
                                         mixed,
                                         mode,
                                         sizeof...(keys),
                                         tiling_keys<keys...>,
                                         foothill_initials};

// On the device, a kernel's body begins by naming this. The linker gathers all of them into the image's list.
template <class Function, Function* kernel, auto... traits>
__attribute__((used)) inline const abi::Kernel* const enrolled = &description<Function, kernel, traits...>.kernel;

}  // namespace foothill
