#include "worker/debugger.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/core.h"

namespace foothill::engine {
namespace {

int card = -1;  // a socket

}  // namespace

// cli/gdb/ knows these by name.
#pragma GCC visibility push(default)
extern "C" {

int64_t foothill_core, foothill_on_cube;
uint64_t foothill_local_bases[kMemoryCount];

void foothill_debug(int socket) { card = socket; }

__attribute__((noinline)) void foothill_stop_here() { asm volatile(""); }
}
#pragma GCC visibility pop

void debugger::enter(const Core& core) {
  if (card < 0) return;
  foothill_core = core.read_register(abi::Register::kBlockIndex), foothill_on_cube = core.on_cube();
  for (int memory = 0; memory < kMemoryCount; ++memory) {
    foothill_local_bases[memory] = core.local_base(static_cast<Memory>(memory));
  }
}

void debugger::show_new_problem() {
  const Core* core = Core::current();
  if (card < 0 || core == nullptr) return;
  std::string json;
  core->problems.write(json, core->assignment().image->base(), core->on_cube());
  json.back() = ']';
  char stops = 0;
  if (dprintf(card, "[%s\n", json.c_str()) > 0 && TEMP_FAILURE_RETRY(read(card, &stops, 1)) == 1 && stops) {
    foothill_stop_here();
  }
}

}  // namespace foothill::engine
