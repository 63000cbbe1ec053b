// Linked into every kernel image: its one export, and the hooks through which the engine sees raw pointers.
//
// Device code is compiled with -fsanitize=thread only for its instrumentation; these functions are its runtime.
#include <cstddef>
#include <cstring>

#include "foothill/abi/simt.h"

using foothill::abi::Engine;
using foothill::abi::Image;
using foothill::abi::Kernel;

__thread int64_t block_idx, block_num;

namespace foothill::simt::variables {
__thread abi::Dimensions threadIdx, blockIdx, blockDim, gridDim;
}

namespace foothill {
Engine engine;  // kernels declare it const, which spares each use a hook
}

namespace {

using foothill::engine;

template <auto kKind>
__attribute__((always_inline)) inline void touch(const void* pointer, size_t size, size_t alignment, const void* pc) {
  auto address = reinterpret_cast<uint64_t>(pointer), stack = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  if (size != 0 && (((address ^ stack) | ((address + size - 1) ^ stack)) & engine.stack_mask) != 0) {
    (engine.*kKind)(address, size, alignment, pc);
  }
}

}  // namespace

#define CALLER __builtin_return_address(0)
#define HOOKS(size, alignment)                                                                           \
  void __tsan_read##size(const void* at) { touch<&Engine::load>(at, size, alignment, CALLER); }          \
  void __tsan_write##size(const void* at) { touch<&Engine::store>(at, size, alignment, CALLER); }        \
  void __tsan_volatile_read##size(const void* at) { touch<&Engine::poll>(at, size, alignment, CALLER); } \
  void __tsan_volatile_write##size(const void* at) { touch<&Engine::post>(at, size, alignment, CALLER); }

extern "C" {

HOOKS(1, 1)
HOOKS(2, 2)
HOOKS(4, 4)
HOOKS(8, 8)
HOOKS(16, 1)

void __tsan_read_range(const void* at, size_t size) { touch<&Engine::load>(at, size, 1, CALLER); }
void __tsan_write_range(const void* at, size_t size) { touch<&Engine::store>(at, size, 1, CALLER); }
void __tsan_vptr_update(void*, void*) {}

// The compiler leaves these three without hooks, so the linker routes them here.
void* __real_memmove(void* destination, const void* source, size_t size);
void* __real_memset(void* destination, int byte, size_t size);

void* __wrap_memmove(void* destination, const void* source, size_t size) {
  touch<&Engine::load>(source, size, 1, CALLER);
  touch<&Engine::store>(destination, size, 1, CALLER);
  return __real_memmove(destination, source, size);
}

void* __wrap_memcpy(void* destination, const void* source, size_t size) __attribute__((alias("__wrap_memmove")));

void* __wrap_memset(void* destination, int byte, size_t size) {
  touch<&Engine::store>(destination, size, 1, CALLER);
  return __real_memset(destination, byte, size);
}

void __wrap___assert_fail(const char* assertion, const char* file, unsigned line) {
  using Kind = foothill::abi::Printed::Kind;
  const foothill::abi::Printed parts[] = {{Kind::kPointer, reinterpret_cast<uint64_t>(file)},
                                          {Kind::kUnsigned, line},
                                          {Kind::kPointer, reinterpret_cast<uint64_t>(assertion)}};
  engine.print("[ASSERT] %s:%u: : Assertion `%s' failed.\n", parts, 3);
  engine.trap(assertion, CALLER);
}

extern const Kernel* const foothill_kernels_begin[];
extern const Kernel* const foothill_kernels_end[];

extern __attribute__((visibility("default"))) const Image foothill_image{
    sizeof(Engine), foothill_kernels_begin, foothill_kernels_end, [](const Engine* table) { engine = *table; },
    [](int64_t index, int64_t count) { block_idx = index, block_num = count; }};
}
