#include "core/handlers.h"

#include "core/core.h"

namespace foothill::engine {
namespace {

constexpr uint32_t kOpcodeCount = 0x1000;

Route routes[kOpcodeCount];

}  // namespace

void enrol(uint32_t opcode, Route route) { routes[opcode] = route; }

void execute(Core& core, Origin origin, uint32_t opcode, void* instruction, uint64_t size) {
  if (opcode >= kOpcodeCount || size > routes[opcode].size) core.fail("newer_instruction", origin, {});
  const Route& route = routes[opcode];
  if (route.chips != Chips::kAll && core.arch() != 2201) core.fail("other_chip", origin, {{"arch", core.arch()}});
  route.call(route.function, core, origin, instruction, size);
}

}  // namespace foothill::engine
