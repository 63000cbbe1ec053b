#include "faults.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>

#include "stub.h"
#include "wire.h"

namespace foothill::faults {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

enum Verdict : uint64_t { kCrash, kRetry, kStep };  // as in runtime/guards.py

uint64_t watched_start, watched_size;
struct sigaction earlier_for_faults, earlier_for_traps;

// The pages that are open for one instruction. It may need several.
constexpr int kMaxOpenPages = 8;
__thread struct {
  uint64_t page;
  int protection;
} open_pages[kMaxOpenPages];
__thread int open_count;
__thread const void* forwarding_from;  // the frame that has called an earlier handler

void forward(const struct sigaction& earlier, int signal, siginfo_t* info, void* context) {
  // A handler that was installed over ours, and now lies under it, may well hand the signal back.
  bool came_back = forwarding_from != nullptr && __builtin_frame_address(0) < forwarding_from;
  if (came_back || earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  forwarding_from = __builtin_frame_address(0);
  earlier.sa_flags& SA_SIGINFO ? earlier.sa_sigaction(signal, info, context) : earlier.sa_handler(signal);
  forwarding_from = nullptr;
}

void install(int signal, Handler handler, struct sigaction& earlier) {
  struct sigaction current, ours{};
  sigaction(signal, nullptr, &current);
  if (current.sa_sigaction == handler) return;
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &ours, &earlier);
}

#if defined(__x86_64__)
constexpr bool kCanStep = true;
constexpr greg_t kTrapFlag = 0x100;

bool is_write(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_ERR] & 2; }
void set_stepping(ucontext_t& context, bool on) {
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
}
#else
constexpr bool kCanStep = false;

// The kernel appends records to the context, and the syndrome's bit 6 says "write, not read".
bool is_write(const ucontext_t& context) {
  constexpr uint32_t kSyndromeMagic = 0x45535201;
  for (auto* record = reinterpret_cast<const uint32_t*>(context.uc_mcontext.__reserved); record[1] != 0;
       record += record[1] / 4) {
    if (record[0] == kSyndromeMagic) return record[2] >> 6 & 1;
  }
  return false;
}
void set_stepping(ucontext_t&, bool) {}
#endif

void on_trap(int signal, siginfo_t* info, void* context) {
  if (open_count == 0) return forward(earlier_for_traps, signal, info, context);
  for (; open_count > 0; --open_count) {
    mprotect(from_word<void*>(open_pages[open_count - 1].page), getpagesize(), open_pages[open_count - 1].protection);
  }
  set_stepping(*static_cast<ucontext_t*>(context), false);
}

void on_fault(int signal, siginfo_t* info, void* raw_context) {
  auto& context = *static_cast<ucontext_t*>(raw_context);
  uint64_t address = word(info->si_addr), answer = kCrash;
  if (info->si_code == SEGV_ACCERR && address - watched_start < watched_size) {
    answer = call(wire::kFault, Result::kValue, {address, is_write(context)});
  }
  if (answer == kCrash) return forward(earlier_for_faults, signal, info, raw_context);
  if (answer == kRetry) return;
  uint64_t page = address & -uint64_t(getpagesize());
  mprotect(from_word<void*>(page), getpagesize(), PROT_READ | PROT_WRITE);
  if (kCanStep && open_count < kMaxOpenPages) {
    install(SIGTRAP, on_trap, earlier_for_traps);
    open_pages[open_count++] = {page, static_cast<int>(answer >> 2)};
    set_stepping(context, true);
  }
}

}  // namespace

void watch(uint64_t start, uint64_t size) {
  watched_start = start, watched_size = size;
  install(SIGSEGV, on_fault, earlier_for_faults);
}

int protect(uint64_t start, uint64_t size, int protection) {
  install(SIGSEGV, on_fault, earlier_for_faults);
  return mprotect(from_word<void*>(start), size, protection);
}

}  // namespace foothill::faults
