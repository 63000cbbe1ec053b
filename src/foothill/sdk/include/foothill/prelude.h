// What bisheng puts before each source file: the language's marks, and the two halves of a launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "foothill/abi.h"
#include "foothill/arrays.h"
#include "foothill/marks.h"
#include "foothill/pending_launch.h"

// This file's kernel binary. The driver appends it to the host's assembly.
extern "C" __attribute__((visibility("hidden"))) const char foothill_binary[];

namespace foothill {
struct Initial {
  const volatile void* value;
  uint64_t size;
};
}  // namespace foothill

// Of the image's device variables. toolchain/variables.py defines both.
extern "C" const foothill::Initial* const foothill_initials[];

namespace foothill {

void bind_variables(const uint64_t* addresses);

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
  ShapedLaunch::submit(foothill_binary, signature<Function, kernel>(), block, layout<Function>.size);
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

namespace simt {
template <class Body>
void run_kernel(const Body& body);
}

template <class Function, Function* kernel, bool is_simt>
void enter(const char* block) {
  bind_variables(reinterpret_cast<const uint64_t*>(block + (layout<Function>.size + 7) / 8 * 8));
  auto body = [block] { call_with(kernel, block, std::make_index_sequence<Layout<Function>::kCount>()); };
  if constexpr (is_simt) {
    simt::run_kernel(body);
  } else {
    body();
  }
}

// What the engine needs of a kernel, and then what only the driver reads (toolchain/image.py).
struct Description {
  abi::Kernel kernel;
  uint32_t cores, schedule_mode, tiling_key_count;
  uint16_t max_threads, unreserved_bytes;  // older objects have zeros here
  const uint64_t* tiling_keys;             // each is followed by its cores
  const Initial* const* initials;
};

template <uint64_t... keys>
inline constexpr uint64_t tiling_keys[] = {keys..., 0};

// The bytes of `cores` are the cube cores of a block, its vector cores, and whether they were given as a ratio.
template <class Function, Function* kernel, uint32_t cores, uint32_t mode, uint16_t threads, uint16_t unreserved,
          uint64_t... keys>
inline constexpr Description description{
    {signature<Function, kernel>(), enter<Function, kernel, threads != 0>, cores >> 16, cores >> 8 & 0xff,
     Layout<Function>::kCount, layout<Function>.parameters},
    cores,
    mode,
    sizeof...(keys) / 2,
    threads,
    unreserved,
    tiling_keys<keys...>,
    foothill_initials};

// On the device, a kernel's body begins by naming this. The linker gathers all of them into the image's list.
template <class Function, Function* kernel, auto... traits>
__attribute__((used)) inline const abi::Kernel* const enrolled = &description<Function, kernel, traits...>.kernel;

}  // namespace foothill
