// Lets any number of threads take turns on their core's stack.
//
// A thread starts as a plain call. Only if it has to wait are its frames copied away, and later back to where they
// were.
#pragma once

#include <alloca.h>

#include <cstring>
#include <vector>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

// The function keeps its frame and its arguments, and AddressSanitizer adds nothing to them.
#if defined(__clang__)
#define FOOTHILL_OWN_FRAME __attribute__((noinline, optnone, no_sanitize_address))
#else
#define FOOTHILL_OWN_FRAME __attribute__((noipa, no_sanitize_address))
#endif

namespace foothill::engine::simt {

class SharedStack {
 public:
  using Jump = void* [5];  // for the compiler's own setjmp, which keeps the registers in the frame

  struct Frames {
    Jump jump;
    std::vector<char> bytes;  // empty unless the thread waits
  };

  // Starts or resumes a thread, until it ends or waits. All calls for one thread must come from the same depth.
  FOOTHILL_OWN_FRAME void run(Frames& frames, void (*body)(const void*), const void* closure) {
    if (__builtin_setjmp(home_) != 0) return;
    frames.bytes.empty() ? start(body, closure) : resume(frames);
  }

  // Called by the thread. It returns when the thread is resumed.
  FOOTHILL_OWN_FRAME void suspend(Frames& frames) {
    if (__builtin_setjmp(frames.jump) == 0) leave(frames);
  }

 private:
  static constexpr size_t kMarginBytes = 256;

  FOOTHILL_OWN_FRAME void start(void (*body)(const void*), const void* closure) {
    top_ = static_cast<char*>(__builtin_dwarf_cfa());
    body(closure);
  }

  [[noreturn]] FOOTHILL_OWN_FRAME void leave(Frames& frames) {
    char* bottom = static_cast<char*>(__builtin_dwarf_cfa());
    ASAN_UNPOISON_MEMORY_REGION(bottom, top_ - bottom);
    frames.bytes.assign(bottom, top_);
    __builtin_longjmp(home_, 1);
  }

  // The copy must be made from below the frames that it restores.
  [[noreturn]] FOOTHILL_OWN_FRAME void resume(Frames& frames) {
    restore(frames, alloca(frames.bytes.size() + kMarginBytes));
  }

  [[noreturn]] FOOTHILL_OWN_FRAME void restore(Frames& frames, void*) {
    std::memcpy(top_ - frames.bytes.size(), frames.bytes.data(), frames.bytes.size());
    frames.bytes.clear();
    __builtin_longjmp(frames.jump, 1);
  }

  Jump home_;
  char* top_ = nullptr;
};

}  // namespace foothill::engine::simt
