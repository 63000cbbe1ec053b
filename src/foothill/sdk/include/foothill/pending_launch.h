// How the configuration of a launch reaches the kernel's body, which on the host only packs the arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "foothill/dim3.h"

extern "C" int foothillLaunch(const void* binary, const char* signature, uint32_t numBlocks, void* stream,
                              const void* arguments, size_t size);
extern "C" int foothillLaunchShaped(const void* binary, const char* signature, dim3 grid, dim3* block,
                                    size_t dynamicBytes, void* stream, const void* arguments, size_t size);

namespace foothill {

// `k<<<n, m, s>>>(a)` becomes `(ShapedLaunch(n, m, s), k(a), Launch::status())`.
struct __attribute__((visibility("default"))) Launch {
  template <class Unused = int>
  Launch(uint32_t blocks, Unused = 0, void* stream = nullptr) : blocks(blocks), stream(stream), outer(current) {
    current = this;
  }
  ~Launch() { current = outer; }
  static int status() { return current->result; }

  static void submit(const void* binary, const char* signature, const void* arguments, size_t size) {
    Launch none(0), &pending = none.outer ? *none.outer : none;
    pending.result =
        (detour ? detour : foothillLaunch)(binary, signature, pending.blocks, pending.stream, arguments, size);
  }

  static inline thread_local Launch* current = nullptr;
  static inline thread_local decltype(&foothillLaunch) detour = nullptr;  // during ICPU_RUN_KF
  uint32_t blocks;
  void* stream;
  Launch* outer;
  int result = 0;
};

// Libraries of several releases share `Launch`, so what it lacks is here.
struct __attribute__((visibility("default"))) ShapedLaunch : Launch {
  enum Simt { kSimt };

  // Older sources give a pointer in place of the size.
  template <class Size = int>
  ShapedLaunch(uint32_t blocks, Size size = 0, void* stream = nullptr) : Launch(blocks, 0, stream), grid(blocks) {
    if constexpr (std::is_integral_v<Size>) dynamic_bytes = size;
  }
  ShapedLaunch(Simt, dim3 grid, dim3 block, size_t size = 0, void* stream = nullptr)
      : Launch(0, 0, stream), grid(grid), block(block), is_simt(true), dynamic_bytes(size) {}
  ~ShapedLaunch() { latest = before; }

  static void submit(const void* binary, const char* signature, const void* arguments, size_t size) {
    ShapedLaunch* own = latest;
    if (own == nullptr || own != current || detour != nullptr || (!own->is_simt && own->dynamic_bytes == 0)) {
      return Launch::submit(binary, signature, arguments, size);
    }
    own->result = foothillLaunchShaped(binary, signature, own->grid, own->is_simt ? &own->block : nullptr,
                                       own->dynamic_bytes, own->stream, arguments, size);
  }

  static inline thread_local ShapedLaunch* latest = nullptr;
  dim3 grid, block;
  bool is_simt = false;
  size_t dynamic_bytes = 0;
  ShapedLaunch* before = std::exchange(latest, this);
};

}  // namespace foothill
