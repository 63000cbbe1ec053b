#include "worker/crew.h"

#include <csignal>
#include <deque>
#include <thread>

#include "worker/debugger.h"
#include "worker/time_limit.h"

namespace foothill::engine {
namespace {

constexpr size_t kSignalStackBytes = 1 << 17;

const void* program_counter(const ucontext_t& context) {
#if defined(__x86_64__)
  return reinterpret_cast<const void*>(context.uc_mcontext.gregs[REG_RIP] + 1);  // like a return address
#elif defined(__aarch64__)
  return reinterpret_cast<const void*>(context.uc_mcontext.pc + 1);
#else
  return nullptr;
#endif
}

void on_crash(int signal, siginfo_t* info, void* context) {
  if (Core* core = Core::current()) {
    if (TimeLimit::expired()) TimeLimit::stop(*core, true);
    core->crash(signal, program_counter(*static_cast<ucontext_t*>(context)), reinterpret_cast<uint64_t>(info->si_addr));
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_crashes() {
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) sigaction(signal, &action, nullptr);
}

// Takes a new core whenever the last one ends or waits. A core stays on the thread that started it.
void work(const std::vector<Core*>& cores, std::atomic<size_t>& next) {
  char signal_stack[kSignalStackBytes];  // where a core that overflows its own stack is caught
  stack_t ours{signal_stack, 0, sizeof signal_stack}, previous;
  sigaltstack(&ours, &previous);
  for (std::deque<Core*> waiting;;) {
    if (size_t index = next++; index < cores.size()) waiting.push_front(cores[index]);
    if (waiting.empty()) break;
    Core* core = waiting.front();
    waiting.pop_front();
    debugger::enter(*core);
    core->resume();
    if (!core->done()) waiting.push_back(core);
  }
  sigaltstack(&previous, nullptr);
}

}  // namespace

void run_cores(const std::vector<Core*>& cores, size_t thread_count, uint64_t limit_microseconds) {
  [[maybe_unused]] static bool catching = (catch_crashes(), true);
  TimeLimit limit(cores, limit_microseconds);
  std::atomic<size_t> next{0};
  std::vector<std::thread> helpers;
  while (helpers.size() + 1 < std::min(thread_count, cores.size())) helpers.emplace_back([&] { work(cores, next); });
  work(cores, next);
  for (std::thread& helper : helpers) helper.join();
}

}  // namespace foothill::engine
