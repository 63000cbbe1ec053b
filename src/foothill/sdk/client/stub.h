// What the generated stubs need from the client.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>

#define FOOTHILL_EXPORT __attribute__((visibility("default")))

namespace foothill {

enum class Result {
  kStatus,      // 507899 if the card is gone
  kValue,       // zero if it is
  kStaticText,  // a string that lasts
  kThreadText,  // a string that lasts until the thread's next one
};

// Makes one call to the card, and waits for its result.
FOOTHILL_EXPORT uint64_t call(uint32_t function, Result result, std::initializer_list<uint64_t> words) noexcept;

// What a pointer among the arguments leads to.
struct Array {
  const void* items;
  uint64_t count, item_bytes;
};

// Like `call`, for a function that gives a handle, and for the one that ends it. They wait only if they may fail.
FOOTHILL_EXPORT uint64_t create(uint32_t function, uint32_t destroyer, std::initializer_list<uint64_t> words,
                                std::initializer_list<Array> arrays) noexcept;
FOOTHILL_EXPORT uint64_t destroy(uint32_t function, uint64_t handle) noexcept;

// The card may end the handles so far by itself, so `destroy` must ask it.
FOOTHILL_EXPORT void distrust_handles() noexcept;

// Fills in a printf format, and points `format` at the text, which is cut to fit.
struct Filled {
  Filled(const char*& format, va_list arguments) {
    iovec ours{text, 1}, theirs{const_cast<char*>(format), 1};
    bool is_wild = process_vm_readv(getpid(), &ours, 1, &theirs, 1, 0) < 0 && errno == EFAULT;  // the card reports it
    if (format != nullptr && !is_wild && std::vsnprintf(text, sizeof text, format, arguments) >= 0) format = text;
  }
  char text[1024];
};

template <class T>
uint64_t word(const T& value) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
T from_word(uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace foothill
