// A stack of its own for one core, so that any number of cores can wait for each other on few threads.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdint>
#include <new>

#include "core/range_map.h"

namespace foothill::engine {

// Zeroed pages that are committed when first written.
inline uint64_t map_pages(uint64_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return reinterpret_cast<uint64_t>(pages);
}

class Fiber {
 public:
  // Stacks are aligned to their size, which lets an image tell stack accesses from all others at once.
  static constexpr uint64_t kStackBytes = 1 << 20, kGuardBytes = 1 << 16;

  Fiber() : stack_((map_pages(2 * kStackBytes) + kStackBytes - 1) & -kStackBytes) {
    mprotect(reinterpret_cast<void*>(stack_), kGuardBytes, PROT_NONE);
  }

  void prepare(void (*body)()) {
    getcontext(&own_);
    own_.uc_stack = {reinterpret_cast<void*>(stack_ + kGuardBytes), 0, kStackBytes - kGuardBytes};
    own_.uc_link = &thread_;
    makecontext(&own_, body, 0);
  }

  void resume() { swapcontext(&thread_, &own_); }
  void suspend() { swapcontext(&own_, &thread_); }

  // Leaves for good, without unwinding. It also works from a signal handler.
  [[noreturn]] void abandon() {
    setcontext(&thread_);
    __builtin_unreachable();
  }

  Range stack() const { return {stack_, stack_ + kStackBytes}; }

 private:
  uint64_t stack_;
  ucontext_t own_, thread_;
};

}  // namespace foothill::engine
