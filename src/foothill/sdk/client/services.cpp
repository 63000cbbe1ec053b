#include "services.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>

#include "faults.h"
#include "stub.h"

// cli/gdb/session.py has a breakpoint here.
extern "C" __attribute__((noinline)) void foothill_stop_here() { asm volatile(""); }

namespace foothill {
namespace {

// Starts the thread on which host functions and exception callbacks run. The program's signals go elsewhere.
uint64_t start_thread() {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  auto serve = [](void*) { return from_word<void*>(call(wire::kServe, Result::kValue, {})); };
  pthread_t thread;
  bool started = pthread_create(&thread, nullptr, serve, nullptr) == 0 && pthread_detach(thread) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

void* new_array(size_t bytes) { return operator new[](bytes, std::nothrow); }

}  // namespace

void list_services(uint64_t (&addresses)[wire::kServiceCount]) {
  uint64_t* next = addresses;
  *next++ = word(&std::calloc);
  *next++ = word(&std::free);
  *next++ = word(&std::getenv);
  *next++ = word(&pthread_self);
  *next++ = word(&faults::protect);
  *next++ = word(&start_thread);
  *next++ = word(&foothill_stop_here);
  *next++ = word(&new_array);
  *next++ = word(&close);
}

}  // namespace foothill
