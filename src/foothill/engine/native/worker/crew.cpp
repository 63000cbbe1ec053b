#include "worker/crew.h"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <functional>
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

// Threads that sleep between launches, and keep their buffers.
class Helpers {
 public:
  // Does `work` on this thread, and on up to `count` others that wake in time to take part.
  void share(size_t count, const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    for (; started_ < count; ++started_) std::thread([this] { serve(); }).detach();
    work_ = &work, wanted_ = count;
    lock.unlock();
    for (size_t woken = 0; woken < count; ++woken) call_.notify_one();
    work();
    lock.lock();
    wanted_ = 0;
    done_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);;) {
      call_.wait(lock, [&] { return wanted_ > 0; });
      --wanted_, ++busy_;
      lock.unlock();
      (*work_)();
      lock.lock();
      if (--busy_ == 0) done_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable call_, done_;
  const std::function<void()>* work_ = nullptr;
  size_t started_ = 0, wanted_ = 0, busy_ = 0;
};

}  // namespace

void run_cores(const std::vector<Core*>& cores, size_t thread_count, uint64_t limit_microseconds) {
  [[maybe_unused]] static bool catching = (catch_crashes(), true);
  TimeLimit limit(cores, limit_microseconds);
  std::atomic<size_t> next{0};
  static Helpers& helpers = *new Helpers;  // its threads outlive the destructors
  helpers.share(std::min(thread_count, cores.size()) - 1, [&] { work(cores, next); });
}

}  // namespace foothill::engine
