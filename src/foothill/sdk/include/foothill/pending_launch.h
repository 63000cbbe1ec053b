// How the configuration of a launch reaches the kernel's body, which on the host only packs the arguments.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" int foothillLaunch(const void* binary, const char* signature, uint32_t numBlocks, void* stream,
                              const void* arguments, size_t size);

namespace foothill {

// `k<<<n, m, s>>>(a)` becomes `(Launch(n, m, s), k(a), Launch::status())`.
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

}  // namespace foothill
