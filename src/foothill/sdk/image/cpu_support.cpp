// Linked into every library that bisheng builds for the AI CPUs: it calls a kernel, and keeps a record of its run.
//
// As in an image, -fsanitize=thread only supplies the hooks. The record is shared with the card, so it outlives a
// crash.
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>

#include <cstring>

#include "aicpu_api/aicpu_api.h"
#include "foothill/cpu_kernel.h"

namespace {

// engine/cpu_record.py has the same structs. Addresses of code count from the library's start.
enum Kind : uint64_t { kRead, kWrite, kPoll };
struct Touch {
  uint64_t start, end, code;
  Kind kind;
};
struct Record {
  uint64_t memory_start, memory_end;  // the card's
  uint64_t touch_count, printed;      // both go on counting past the room
  uint64_t frames[16];                // of a crash
  char assertion[256];
  Touch fatal;  // the access that crashed, outside the card's memory
  Touch touches[4096];
  char output[1 << 20];
};

constexpr int kCrashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
constexpr int kRecent = 256;

const foothill::CpuEntry* entries;
uint64_t library_start;
thread_local Record* record;  // none on a thread that the kernel started
thread_local Touch* recent[kRecent];
thread_local Touch latest[2];  // read and write, wherever they went

uint64_t start_of_module(const void* code) {
  Dl_info module;
  return dladdr(code, &module) ? reinterpret_cast<uint64_t>(module.dli_fbase) : 0;
}

// An instruction that goes on where it left off grows its last touch.
void touch(const volatile void* pointer, size_t size, Kind kind, const void* caller) {
  uint64_t start = reinterpret_cast<uint64_t>(pointer), end = start + size;
  uint64_t code = reinterpret_cast<uint64_t>(caller) - library_start - 1;
  latest[kind == kWrite] = {start, end, code, kind};
  if (!record || !size || start < record->memory_start || start >= record->memory_end) return;
  Touch*& last = recent[(code + kind) % kRecent];
  if (last && last->code == code && last->kind == kind && start <= last->end && last->start <= end) {
    if (start < last->start) last->start = start;
    if (end > last->end) last->end = end;
  } else if (uint64_t index = __atomic_fetch_add(&record->touch_count, 1, __ATOMIC_RELAXED);
             index < std::extent_v<decltype(Record::touches)>) {
    *(last = &record->touches[index]) = {start, end, code, kind};
  }
}

void note_crash(int number, siginfo_t* signal, void*) {
  auto address = reinterpret_cast<uint64_t>(signal->si_addr);
  for (const Touch& each : latest) {
    if (record && number == SIGSEGV && each.start <= address && address < each.end) record->fatal = each;
  }
  void* stack[64];
  size_t kept = 0;
  for (int at = 1, depth = record ? backtrace(stack, 64) : 0; at < depth; ++at) {
    if (start_of_module(stack[at]) == library_start && kept < std::extent_v<decltype(Record::frames)>) {
      bool returns_here = at != 2;  // after the signal's own frame comes the instruction that it stopped
      record->frames[kept++] = reinterpret_cast<uint64_t>(stack[at]) - library_start - returns_here;
    }
  }
  raise(number);
}

__attribute__((constructor)) void prepare() {
  library_start = start_of_module(&entries);
  void* unused;
  backtrace(&unused, 1);  // its first call loads a library, which a handler must not do
  struct sigaction action = {};
  action.sa_sigaction = note_crash;
  action.sa_flags = SA_RESETHAND | SA_SIGINFO;
  for (int number : kCrashes) sigaction(number, &action, nullptr);
}

}  // namespace

foothill::CpuEntry::CpuEntry(const void* kernel, Enter enter) : kernel(kernel), enter(enter), next(entries) {
  entries = this;
}

void AscendC::printf(const char* fmt, ...) {
  va_list values;
  va_start(values, fmt);
  char* text;
  int size = vasprintf(&text, fmt, values);
  va_end(values);
  if (size < 0) return;
  if (!record) {
    fputs(text, stderr);
  } else if (uint64_t at = __atomic_fetch_add(&record->printed, size, __ATOMIC_RELAXED);
             at + size <= sizeof record->output) {
    memcpy(record->output + at, text, size);
  }
  free(text);
}

void foothill::fail_assertion(const char* condition, const char* file, int line) {
  AscendC::printf("[ASSERT]` %s ' at %s:%d\n", condition, file, line);
  if (record) snprintf(record->assertion, sizeof record->assertion, "%s", condition);
  abort();
}

#define CALLER __builtin_return_address(0)
#define HOOKS(size)                                                                   \
  void __tsan_read##size(const void* at) { touch(at, size, kRead, CALLER); }          \
  void __tsan_write##size(const void* at) { touch(at, size, kWrite, CALLER); }        \
  void __tsan_volatile_read##size(const void* at) { touch(at, size, kPoll, CALLER); } \
  void __tsan_volatile_write##size(const void* at) { touch(at, size, kWrite, CALLER); }

// Atomic operations never race. They count as polls, and so order what follows after the writes that they saw.
#define ATOMIC(bits, name, result, expression, ...)                                 \
  result __tsan_atomic##bits##_##name(volatile uint##bits##_t* at, ##__VA_ARGS__) { \
    touch(at, sizeof *at, kPoll, CALLER);                                           \
    return expression;                                                              \
  }
#define UPDATE(bits, name, builtin) \
  ATOMIC(bits, name, uint##bits##_t, __atomic_##builtin(at, value, __ATOMIC_SEQ_CST), uint##bits##_t value)
#define SWAP_IF(bits, name)                                                                                        \
  ATOMIC(bits, name, bool, __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST), \
         uint##bits##_t* old, uint##bits##_t value)
#define ATOMICS(bits)                                                                            \
  ATOMIC(bits, load, uint##bits##_t, __atomic_load_n(at, __ATOMIC_SEQ_CST))                      \
  ATOMIC(bits, store, void, __atomic_store_n(at, value, __ATOMIC_SEQ_CST), uint##bits##_t value) \
  UPDATE(bits, exchange, exchange_n)                                                             \
  UPDATE(bits, fetch_add, fetch_add)                                                             \
  UPDATE(bits, fetch_sub, fetch_sub)                                                             \
  UPDATE(bits, fetch_and, fetch_and)                                                             \
  UPDATE(bits, fetch_or, fetch_or)                                                               \
  UPDATE(bits, fetch_xor, fetch_xor)                                                             \
  UPDATE(bits, fetch_nand, fetch_nand)                                                           \
  SWAP_IF(bits, compare_exchange_strong)                                                         \
  SWAP_IF(bits, compare_exchange_weak)

extern "C" {

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

void __tsan_read_range(const void* at, size_t size) { touch(at, size, kRead, CALLER); }
void __tsan_write_range(const void* at, size_t size) { touch(at, size, kWrite, CALLER); }
void __tsan_atomic_thread_fence(int) { __sync_synchronize(); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_init() {}

void* __real_memmove(void* destination, const void* source, size_t size);
void* __real_memset(void* destination, int byte, size_t size);

void* __wrap_memmove(void* destination, const void* source, size_t size) {
  touch(source, size, kRead, CALLER);
  touch(destination, size, kWrite, CALLER);
  return __real_memmove(destination, source, size);
}

void* __wrap_memcpy(void* destination, const void* source, size_t size) __attribute__((alias("__wrap_memmove")));

void* __wrap_memset(void* destination, int byte, size_t size) {
  touch(destination, size, kWrite, CALLER);
  return __real_memset(destination, byte, size);
}

void __wrap___assert_fail(const char* condition, const char* file, unsigned line) {
  foothill::fail_assertion(condition, file, line);
}

// Runs one block of a kernel of this library.
__attribute__((visibility("default"))) uint32_t foothill_run(const void* kernel, const char* block, void* shared) {
  const foothill::CpuEntry* entry = entries;
  while (entry->kernel != kernel) entry = entry->next;
  for (Touch*& last : recent) last = nullptr;
  record = static_cast<Record*>(shared);
  uint32_t status = entry->enter(block);
  record = nullptr;
  return status;
}
}
