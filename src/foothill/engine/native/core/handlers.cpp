#include "core/handlers.h"

#include "core/core.h"

namespace foothill::engine {
namespace {

constexpr uint32_t kOpcodeCount = 0x1000;

Route routes[kOpcodeCount];

bool covers(Chips chips, uint64_t arch) {
  return chips == Chips::kAll || (arch == 2201 && chips != Chips::k3510) || (arch == 3510 && chips != Chips::k2201);
}

}  // namespace

void enrol(uint32_t opcode, Route route) { routes[opcode] = route; }

void execute(Core& core, Origin origin, uint32_t opcode, void* instruction, uint64_t size) {
  if (opcode >= kOpcodeCount || size > routes[opcode].size) core.fail("newer_instruction", origin, {});
  const Route& route = routes[opcode];
  if (!covers(route.chips, core.arch())) core.fail("other_chip", origin, {{"arch", core.arch()}});
  route.call(route.function, core, origin, instruction, size);
}

}  // namespace foothill::engine
