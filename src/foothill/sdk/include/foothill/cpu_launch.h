// The launch of an AI CPU kernel: `k<<<n, m, s>>>(a)` becomes `(Launch(n, m, s), OnCpu(k)(a), Launch::status())`.
//
// On the host, the kernel's symbol names no code but a record, which engine/cpu_binary.py describes.
#pragma once

#include "foothill/prelude.h"

extern "C" int foothillLaunchOnCpu(const void* kernel, uint32_t numBlocks, void* stream, const void* arguments,
                                   size_t size, bool byAddress);

namespace foothill {

template <class Result, class... Parameters>
class OnCpu {
 public:
  explicit OnCpu(Result (*kernel)(Parameters...)) : kernel_(reinterpret_cast<const void*>(kernel)) {}

  void operator()(Parameters... arguments) const {
    char block[layout<void(Parameters...)>.size + 1] = {};
    [[maybe_unused]] const abi::Parameter* parameter = layout<void(Parameters...)>.parameters;
    (__builtin_memcpy(block + parameter++->offset, (const void*)&arguments, sizeof(Parameters)), ...);
    submit(block, layout<void(Parameters...)>.size, false);
  }

  // A kernel whose only parameter is a pointer gets the address of a copy of these bytes.
  template <bool kTakesBlock = sizeof...(Parameters) == 1 && (std::is_pointer_v<Parameters> && ...)>
  std::enable_if_t<kTakesBlock> operator()(const void* block, size_t size) const {
    submit(block, size, true);
  }

 private:
  void submit(const void* block, size_t size, bool by_address) const {
    Launch& pending = *Launch::current;
    pending.result = foothillLaunchOnCpu(kernel_, pending.blocks, pending.stream, block, size, by_address);
  }

  const void* kernel_;
};

}  // namespace foothill
