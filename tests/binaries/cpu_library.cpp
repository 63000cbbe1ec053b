// Kernels for the AI CPUs.
#include <unistd.h>

#include <atomic>
#include <cstdint>

struct Arguments {
  int64_t* out;
  const int64_t* value;
};

extern "C" {

// Its total lasts from one launch to the next.
uint32_t Accumulate(Arguments* arguments) {
  static int64_t total = 0;
  *arguments->out = total += *arguments->value;
  return 0;
}

// Ends only when `*value` blocks run at once.
uint32_t Meet(Arguments* arguments) {
  __atomic_add_fetch(arguments->out, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(arguments->out, __ATOMIC_SEQ_CST) < *arguments->value) usleep(100);
  return 0;
}

uint32_t Refuse(Arguments*) { return 7; }
}
